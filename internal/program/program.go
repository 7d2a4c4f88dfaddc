// Package program finds the other programs that diffeolab runs, so that a result
// can be tied to the version that made it.
package program

import (
	"context"
	"os/exec"
	"sync"
)

// FFmpeg decodes videos.
const FFmpeg = "ffmpeg"

// versions asks each program, once, to describe its build and its libraries.
var versions = map[string]func() string{
	FFmpeg: sync.OnceValue(func() string {
		text, _ := exec.Command(FFmpeg, "-version").Output()
		return string(text)
	}),
}

// Version returns what a program says of itself, or "" if it is absent.
func Version(name string) string {
	if ask := versions[name]; ask != nil {
		return ask()
	}
	return ""
}

type watchKey struct{}

// Find returns the path of a program, and tells whoever watches ctx.
func Find(ctx context.Context, name string) (string, error) {
	if found, watched := ctx.Value(watchKey{}).(*sync.Map); watched {
		found.Store(name, true)
	}
	return exec.LookPath(name)
}

// Watch returns a context, and a function that lists the programs sought under it.
func Watch(ctx context.Context) (context.Context, func() []string) {
	found := new(sync.Map)
	return context.WithValue(ctx, watchKey{}, found), func() (names []string) {
		for name := range found.Range {
			names = append(names, name.(string))
		}
		return names
	}
}
