package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/diffeolab/internal/dds/live"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/texel"
)

// A request is one line of serve's input.
type request struct {
	Op       string
	Image    *sentImage
	Command  words
	State    words
	Commands []words
	Out      string
	Inline   bool
	Goal     *sentImage
}

// answer returns the reply to a line, for encoding as JSON.
func answer(ctx context.Context, session *live.Session, line []byte) (reply any, _ error) {
	if len(line) > longestLine {
		return nil, fmt.Errorf("a request may be at most %d MiB long", longestLine>>20)
	}
	var r request
	line, lifted := liftPixels(line)
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(line, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return nil, fmt.Errorf("cannot read the request: %w", err)
	}
	if decoder.More() {
		return nil, errors.New("a line may hold only one request")
	}
	switch {
	case r.Op == "observe" && r.Image == nil:
		return nil, errors.New(`observe needs an "image"`)
	case r.Op == "plan" && r.Goal == nil:
		return nil, errors.New(`plan needs a "goal"`)
	case r.Op != "observe" && (r.Image != nil || r.Command != "" || r.State != ""):
		return nil, errors.New(`only observe takes "image", "command" and "state"`)
	case r.Op != "plan" && r.Goal != nil:
		return nil, errors.New(`only plan takes a "goal"`)
	}
	switch r.Op {
	case "observe":
		im, err := r.Image.read(session.Header(), lifted)
		if err != nil {
			return nil, err
		}
		return r.observe(session, im)
	case "predict":
		return r.predict(session)
	case "plan":
		goal, err := r.Goal.read(session.Header(), lifted)
		if err != nil {
			return nil, err
		}
		return session.Plan(ctx, goal)
	case "reset":
		session.Reset()
		return struct{}{}, nil
	}
	return nil, fmt.Errorf(`"op" is %q, but must be observe, predict, plan or reset`, r.Op)
}

type observed struct {
	Residual float64  `json:"residual"`
	Alarm    bool     `json:"alarm"`
	Checked  bool     `json:"checked"`
	Surprise float64  `json:"surprise"`
	Size     *float64 `json:"size,omitempty"`
}

func (r request) observe(session *live.Session, im frame.Image) (reply observed, _ error) {
	check, err := session.Observe(im, string(r.Command), string(r.State))
	if err != nil || check == nil || math.IsNaN(check.Residual) {
		return reply, err
	}
	reply = observed{check.Residual, check.Alarm(), true, min(check.Surprise, math.MaxFloat64), nil}
	if !math.IsNaN(check.Size) {
		reply.Size = &check.Size
	}
	return reply, nil
}

type predicted struct {
	Sure  float64 `json:"sure"`
	Image *pixels `json:"image,omitempty"`
}

func (r request) predict(session *live.Session) (reply predicted, _ error) {
	if r.Out != "" && !strings.EqualFold(filepath.Ext(r.Out), ".png") {
		return reply, fmt.Errorf(`"out" must name a .png file, not %q`, r.Out)
	}
	picture, err := session.Predict(lists.Map(r.Commands, func(w words) string { return string(w) }))
	if err != nil {
		return reply, err
	}
	sure := 0
	for i := range picture.Pixels {
		if picture.Pixels[i][texel.Certainty] >= texel.Sure {
			sure++
		}
	}
	reply.Sure = float64(sure) / float64(len(picture.Pixels))
	im := picture.Image(session.Channels())
	if r.Inline {
		reply.Image = &pixels{im.Width, im.Height, im.Pix}
	}
	if r.Out == "" {
		return reply, nil
	}
	var png bytes.Buffer
	if err := im.EncodePNG(&png); err != nil {
		return reply, err
	}
	return reply, os.WriteFile(r.Out, png.Bytes(), 0o666)
}

// pixels are an image in a request or a reply: rows from the top, of one byte or of red, green and blue per pixel.
type pixels struct {
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Pixels []byte `json:"pixels"`
}

// A sentImage is the name of a file, or pixels.
type sentImage struct {
	path   string
	inline *pixels
}

func (im *sentImage) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &im.path)
	}
	if err := json.Unmarshal(text, &im.inline); err != nil {
		return fmt.Errorf(`an image is a file's name, or has "width", "height" and "pixels" in base64: %w`, err)
	}
	return nil
}

// read returns the image, whose pixels may have been lifted out of the request.
func (im *sentImage) read(header model.Header, lifted []byte) (frame.Image, error) {
	if im.inline == nil {
		if info, err := os.Stat(im.path); err == nil && !info.Mode().IsRegular() {
			return frame.Image{}, fmt.Errorf("%s is not an image file", im.path) // reading a pipe might never end
		}
		return readImage(im.path, header)
	}
	size, pix := frame.Size{Width: im.inline.Width, Height: im.inline.Height}, im.inline.Pixels
	if pix == nil {
		pix = lifted
	}
	if err := size.Check(); err != nil {
		return frame.Image{}, err
	}
	area := size.Pixels()
	if len(pix) != area && len(pix) != 3*area {
		return frame.Image{}, fmt.Errorf("an image of %s has %d bytes in grey or %d in colour, not %d", size, area, 3*area, len(pix))
	}
	return frame.Image{Size: size, Channels: len(pix) / area, Pix: pix}, nil
}

var pixelsKey = regexp.MustCompile(`"pixels"\s*:\s*"`)

// liftPixels decodes a line's first "pixels", if it is a long run of plain base64, and leaves null in its place.
// Package json would go through that text five times, which takes as long as all the rest of a request.
func liftPixels(line []byte) (rest, lifted []byte) {
	const long = 1000 // no number is
	key := pixelsKey.FindIndex(line[:min(len(line), long)])
	if key == nil {
		return line, nil
	}
	text, after, closed := bytes.Cut(line[key[1]:], []byte(`"`))
	lifted, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || !closed || len(text) < long {
		return line, nil
	}
	return slices.Concat(line[:key[1]-1], []byte("null"), after), lifted
}

// words are a command or a state as it would be typed. It is sent as text, a number, a list or named numbers.
type words string

func (w *words) UnmarshalJSON(text []byte) (err error) {
	var parts []string
	switch text[0] {
	case '"', 'n':
		return json.Unmarshal(text, (*string)(w))
	case '{':
		var named map[string]json.Number
		err = json.Unmarshal(text, &named)
		for _, name := range slices.Sorted(maps.Keys(named)) {
			parts = append(parts, name+"="+named[name].String())
		}
	case '[':
		var numbers []json.Number
		err = json.Unmarshal(text, &numbers)
		parts = lists.Map(numbers, json.Number.String)
	default:
		parts = []string{string(text)}
	}
	*w = words(strings.Join(parts, ","))
	return err
}
