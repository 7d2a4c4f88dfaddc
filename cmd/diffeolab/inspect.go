package main

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/diffeolab/internal/ingest/inspect"
	"example.com/diffeolab/internal/ingest/tolog"
	"example.com/diffeolab/pipeline/settings"
	"example.com/diffeolab/stages/data/convert"
)

func inspectCommand() *cobra.Command {
	var everyField bool
	cmd := &cobra.Command{
		Use:   "inspect LOG",
		Short: "Show what a log holds, and the flags that would read it",
		Long: `Inspect lists a recording's streams with their types, counts, rates, sizes and
fields. It then makes the choices that learn would make, counts each command's
pairs, and prints the command line that makes the same choices. It takes learn's
flags for reading a log, and writes nothing.`,
		Example: `  diffeolab inspect my-robot.bag
  diffeolab inspect my-robot.bag --command /cmd_vel.angular.z --bins=-0.2,0.2`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			given := settings.Table{"path": settings.Word(args[0])}
			words := []string{"diffeolab", "learn", args[0]}
			for _, f := range logFlags {
				if flag := cmd.Flags().Lookup(f.name); flag.Changed {
					given[f.name] = settings.Word(flag.Value.String())
					words = append(words, "--"+f.name+"="+flag.Value.String())
				}
			}
			s := convert.Settings{Settings: tolog.Defaults()}
			if err := settings.Decode(&s, given, "."); err != nil {
				return refuse(err)
			}
			if err := s.Check(); err != nil {
				return refuse(err)
			}
			conversion, err := tolog.Open(cmd.Context(), s.Options(""))
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, conversion.Close()) }()
			return inspect.Describe(cmd.Context(), cmd.OutOrStdout(), conversion, words, everyField)
		},
	}
	registerLogFlags(cmd)
	cmd.Flags().BoolVar(&everyField, "fields", false, "list every field, with no runs of them shortened")
	return cmd
}
