package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/publish"
)

func initCommand() *cobra.Command {
	var out, rename string
	cmd := &cobra.Command{
		Use:   "init [NAME]",
		Short: "Write a built-in experiment's TOML for editing",
		Long: "Init writes the built-in experiment NAME, by default learn, to NAME.toml.\n" +
			"It never replaces a file. The built-in experiments are:\n\n  " + strings.Join(library.Names(), "\n  "),
		Example: `  diffeolab init dds-sweep
  diffeolab init dds-sweep --name my-sweep && diffeolab run my-sweep.toml`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: library.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := "learn"
			if len(args) > 0 {
				name = strings.TrimSuffix(args[0], ".toml")
			}
			text, err := fs.ReadFile(library.BuiltIns, name+".toml")
			if err != nil {
				return refuse(fmt.Errorf("there is no built-in experiment %q; %s", name, naming.Hint(name, library.Names())))
			}
			if rename != "" {
				name = strings.TrimSuffix(rename, ".toml")
			}
			path := filepath.Join(out, name+".toml")
			if err := createFile(path, text); errors.Is(err, fs.ErrExist) {
				return refuse(fmt.Errorf("%s exists already; choose another name with --name", path))
			} else if err != nil {
				return err
			}
			next := []string{"diffeolab", "run", filepath.ToSlash(path)}
			if (publish.Target{Out: ".", Name: name, Owner: relativeTo(".", path)}).Available() != nil {
				next = append(next, "--name", "my-"+name)
			}
			cmd.Printf("Wrote %s. Edit it, then: %s\n", path, experiment.ShellCommand(next...))
			return nil
		},
	}
	cmd.Flags().StringVar(&out, "out", ".", "write the file in `DIR`")
	cmd.Flags().StringVar(&rename, "name", "", "call the file `NAME`.toml")
	return cmd
}

// createFile writes a file that must not exist yet.
func createFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
