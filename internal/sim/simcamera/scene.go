package simcamera

import (
	"embed"
	"fmt"
	"math"
	"os"
	"sync"

	"example.com/diffeolab/internal/frame"
)

//go:embed scenes
var sceneFiles embed.FS

// SceneNames lists the built-in panoramas, which scenes/CREDITS.txt credits. Interior and studio are indoors.
var SceneNames = []string{"courtyard", "forest", "interior", "city", "studio", "sunrise", "sunset", "night"}

// A scene is an equirectangular panorama with a border of one texel, so that sampling needs no special cases.
type scene struct {
	frame.Size
	texels []uint32 // red | blue<<10 | green<<21
	source sceneSource
}

// A sceneSource says how to make a scene: from which panorama, shrunk to at most maxWidth texels around.
type sceneSource struct {
	name               string
	builtIn            bool
	channels, maxWidth int
	plainSky           float64
}

// lastBuiltIn holds each built-in panorama's latest scene, by name. The points of a sweep mostly ask for the same.
var lastBuiltIn sync.Map

func (source sceneSource) load() (*scene, error) {
	if last, ok := lastBuiltIn.Load(source.name); ok && last.(*scene).source == source {
		return last.(*scene), nil
	}
	s, err := source.decode()
	if err == nil && source.builtIn {
		lastBuiltIn.Store(source.name, s)
	}
	return s, err
}

func (source sceneSource) decode() (*scene, error) {
	read, name := os.ReadFile, source.name
	if source.builtIn {
		read, name = sceneFiles.ReadFile, "scenes/"+name+".jpg"
	}
	data, err := read(name)
	if err != nil {
		return nil, fmt.Errorf("panorama: %w", err)
	}
	im, err := frame.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("panorama %s: %w", name, err)
	}
	if math.Abs(float64(im.Width)/float64(im.Height)-2) > 0.05 {
		return nil, fmt.Errorf("panorama %s is %s, but a full equirectangular panorama is twice as wide as it is high", name, im.Size)
	}
	if im.Width > source.maxWidth {
		im = im.Resize(frame.Size{Width: source.maxWidth, Height: source.maxWidth / 2})
	}
	im = im.WithChannels(source.channels).WithChannels(3)
	fade(im.Pix[:im.Height/2*im.Width*3], source.plainSky)

	s := &scene{im.Size, make([]uint32, 0, (im.Width+2)*(im.Height+2)), source}
	for y := -1; y <= im.Height; y++ {
		row := im.Pix[min(max(y, 0), im.Height-1)*im.Width*3:]
		for x := -1; x <= im.Width; x++ {
			rgb := row[(x+im.Width)%im.Width*3:]
			s.texels = append(s.texels, uint32(rgb[0])|uint32(rgb[2])<<10|uint32(rgb[1])<<21)
		}
	}
	return s, nil
}

// fade moves RGB pixels a share of the way to their mean colour.
func fade(pix []uint8, share float64) {
	var mean [3]float64
	for i, v := range pix {
		mean[i%3] += float64(v) / float64(len(pix)/3)
	}
	for i, v := range pix {
		pix[i] = uint8(float64(v) + share*(mean[i%3]-float64(v)) + 0.5)
	}
}

// A colour is red, green and blue side by side in 21 bits each, with 13 of them after the point, so that one
// multiplication weighs all three.
type colour uint64

const (
	laneBits     = 21
	fractionBits = 13
)

func unpack(texel uint32) colour {
	return (colour(texel) | colour(texel)<<32) & (0xff | 0xff<<laneBits | 0xff<<(2*laneBits))
}

func (c colour) channel(i int) int32 { return int32(c>>(i*laneBits)) & (1<<laneBits - 1) }

// sample interpolates the scene bilinearly at each place.
func (s *scene) sample(colours []colour, places []place) {
	stride := s.Width + 2
	for i, p := range places {
		t := s.texels[int(p.v>>8)*stride+int(p.u>>8):]
		fu, fv := colour(p.u&255), colour(p.v&255)
		both := fu * fv >> 3
		colours[i] = unpack(t[stride+1])*both + unpack(t[stride])*(fv<<5-both) +
			unpack(t[1])*(fu<<5-both) + unpack(t[0])*(1<<fractionBits-fu<<5-fv<<5+both)
	}
}
