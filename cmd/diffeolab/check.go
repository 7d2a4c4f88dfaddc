package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/runner"
	"example.com/diffeolab/pipeline/scratch"
)

// check recomputes the work in an empty cache, and compares it with the results on disk.
func (f *runFlags) check(cmd *cobra.Command, w work) error {
	usual, err := f.open()
	if err != nil {
		return err
	}
	// The usual cache's disk has the room, and is swept if this run is killed.
	dir := scratch.Name(usual.TempDir())
	defer os.RemoveAll(dir) //nolint:errcheck // or else a sweep does
	empty, err := cache.Open(dir)
	if err != nil {
		return err
	}
	defer empty.Close()
	s, err := f.start(cmd, w, func(_ *experiment.Plan, options *runner.Options) {
		options.Cache, options.Scanner.MemoDir = empty, ""
	})
	if err != nil {
		return err
	}
	if err := s.checkOwners(); err != nil {
		return err
	}
	return s.runAnd(cmd.Context(), s.compare)
}

func (s *session) compare(ctx context.Context) error {
	s.display.Close()
	if err := s.failures(); err != nil {
		return err
	}
	differences, agreements := 0, 0
	for _, e := range s.plan.Experiments {
		outputs, err := s.outputs(ctx, e)
		if err != nil {
			return err
		}
		c, err := s.targets[e].Check(ctx, outputs)
		if err != nil {
			return err
		}
		for _, difference := range c.Differences {
			s.cmd.Println(difference)
		}
		s.cmd.Printf("%s: %d agree, %d differ; not compared: %d with timings, %d absent or from another build or machine\n",
			e.Name, c.Agree, len(c.Differences), c.Timed, c.Unknown)
		differences, agreements = differences+len(c.Differences), agreements+c.Agree
	}
	switch {
	case differences > 0:
		count := english.Plural(differences, "file differs", "files differ")
		return exitError{exitDiffers, fmt.Errorf("%s from a fresh run", count)}
	case agreements == 0:
		return exitError{exitDiffers, errors.New("there were no results to compare; run without --check first")}
	}
	return nil
}
