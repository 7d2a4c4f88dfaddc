// Diffeolab learns how a robot's commands move its camera image, embeds sensor
// data by Diffeomorphic Warping, and reproduces the papers behind both.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/diffeolab/experiments"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/progress"
	"example.com/diffeolab/stages"
)

var library = experiment.Library{Kinds: stages.Kinds, BuiltIns: experiments.Files}

// The exit codes.
const (
	exitFailed      = 1
	exitRefused     = 2
	exitDiffers     = 3
	exitUnreachable = 4
	exitInterrupted = 130
)

const about = `Diffeolab learns how a robot's commands move its camera image, embeds sensor
data by Diffeomorphic Warping, and reproduces the papers behind both. Its work
is described by TOML experiments and cached, so a second run does only what changed.

Exit codes:
    0  success
    1  a job or a command failed
    2  the command line or the experiment is wrong, and nothing was run
    3  run --check found a difference, or cache verify found damage
    4  plan found no way to the goal
  130  interrupted

Environment:
  DIFFEOLAB_CACHE       the default for --cache
  DIFFEOLAB_CACHE_SIZE  the default for --cache-size
  NO_COLOR              turns colour off`

// An exitError chooses the exit code. Any other error from a command means exitFailed.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

// refuse marks an error as one that the user must fix before anything can run.
func refuse(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitRefused, err}
}

var errCtrlC = errors.New("interrupted")

func main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		if <-signals == os.Interrupt {
			cancel(errCtrlC)
		}
		cancel(nil)
		// A second one kills, except for SIGHUP, which a closing terminal and its shell both send.
		signal.Reset(os.Interrupt, syscall.SIGTERM)
	}()
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:  "diffeolab",
		Long: about,
		Example: `  diffeolab run                  reproduce both papers
  diffeolab learn my-robot.bag   learn a model from your log, and report on it
  diffeolab embed sensors.csv    find the state behind your readings`,
		Version:       describeVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), learnCommand(), embedCommand(), predictCommand(), evaluateCommand(), planCommand(),
		serveCommand(), statusCommand(), inspectCommand(), initCommand(), cacheCommand(), workerCommand())
	return root
}

// execute runs a command line and returns its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		understood = err == nil
		return err
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		root.PrintErrln("diffeolab: interrupted; finished work is kept, and the same command goes on from it")
		return exitInterrupted
	}
	root.PrintErrln(progress.Paint(stderr, progress.Red, "diffeolab:"), err)
	if !understood {
		root.PrintErrf("See '%s --help'.\n", cmd.CommandPath())
		return exitRefused
	}
	if chosen, ok := errors.AsType[exitError](err); ok {
		return chosen.code
	}
	return exitFailed
}

// version is set by the linker in a release.
var version string

func describeVersion() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return version
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(version, build.Main.Version), build.GoVersion)
}
