package framestream

import (
	"errors"
	"os"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// spool keeps on disk the frames that were decoded to make a choice, so that
// they are not decoded again for the log.
type spool struct {
	file    *os.File
	shape   frame.Image // without pixels
	offsets map[int]int64
	size    int64
}

// mostSpooled bounds the spool's file, in bytes. Later frames are decoded twice.
const mostSpooled = 4 << 30

// keep remembers a message's frame in a file in folder, for later calls of Each and Map.
func (f *Stream) keep(folder string, message int, im frame.Image) error {
	if f.spool == nil {
		file, err := os.CreateTemp(folder, "frames-*")
		if err != nil {
			return err
		}
		f.spool = &spool{file: file, shape: frame.Image{Size: im.Size, Channels: im.Channels}, offsets: map[int]int64{}}
	}
	s := f.spool
	if _, has := s.offsets[message]; has || s.size >= mostSpooled {
		return nil
	}
	if _, err := s.file.Write(im.Pix); err != nil {
		return err
	}
	s.offsets[message], s.size = s.size, s.size+int64(len(im.Pix))
	return nil
}

// sources returns a way to read each of the wanted messages that the spool has.
func (s *spool) sources(wanted []int) map[int]source {
	sources := map[int]source{}
	for i := 0; i < len(wanted) && s != nil; i++ {
		if offset, has := s.offsets[wanted[i]]; has {
			sources[wanted[i]] = source{recording.Frame{Where: s.file.Name(), DecodeIn: func(recording.Detail) (recording.Picture, error) {
				im := frame.New(s.shape.Size, s.shape.Channels)
				_, err := s.file.ReadAt(im.Pix, offset)
				return recording.Picture{Image: im}, err
			}}, true}
		}
	}
	return sources
}

// Close removes the frames that were kept.
func (f *Stream) Close() error {
	if f.spool == nil {
		return nil
	}
	return errors.Join(f.spool.file.Close(), os.Remove(f.spool.file.Name()))
}
