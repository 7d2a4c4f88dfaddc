package scratch

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	turnSuffix = ".turn"
	// turnLifetime ends the turn of a process that has stopped renewing it, as one
	// that was killed on another host has. It allows for clocks that disagree a little.
	turnLifetime = 2 * time.Minute
	// longestPause is about the time that a turn takes.
	longestPause = 50 * time.Millisecond
)

// TakeTurn makes dir if need be, and waits until no other process has a turn in
// it. It needs no file lock, which a shared disk may lack: each process leaves a
// mark and then looks for others, so of two that overlap at least one steps back.
func TakeTurn(ctx context.Context, dir string) (end func(), err error) {
	for {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		mark := Name(dir) + turnSuffix
		err := os.WriteFile(mark, nil, 0o666)
		if err == nil && isAlone(dir, mark) {
			return hold(mark), nil
		}
		_ = os.Remove(mark)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // the last to leave may remove an empty dir
			return nil, err
		}
		select {
		case <-time.After(rand.N(longestPause)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func isAlone(dir, mark string) bool {
	entries, _ := os.ReadDir(dir)
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := entry.Name()
		if !strings.HasPrefix(name, prefix) || !strings.HasSuffix(name, turnSuffix) || strings.HasSuffix(mark, name) {
			return false
		}
		info, err := entry.Info()
		return err == nil && !abandoned(entry) && time.Since(info.ModTime()) < turnLifetime
	})
}

// hold renews a mark until the function that it returns is called.
func hold(mark string) (end func()) {
	ended := make(chan struct{})
	go func() {
		for {
			select {
			case now := <-time.After(turnLifetime / 10):
				_ = os.Chtimes(mark, now, now)
			case <-ended:
				return
			}
		}
	}()
	return func() {
		close(ended)
		_ = os.Remove(mark) // or else it expires
	}
}
