package main

import (
	"os"

	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline/runner"
)

// workerCommand is how diffeolab calls itself.
func workerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "worker", Hidden: true}
	cmd.AddCommand(&cobra.Command{
		Use:   "job",
		Short: "Run the jobs that arrive on standard input",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			replies := cmd.OutOrStdout()
			os.Stdout = os.Stderr // so that nothing which a job prints gets among the replies
			runner.Work(library.Kinds, cmd.InOrStdin(), replies)
		},
	}, &cobra.Command{
		Use:   "task SUBMISSION ARRAY",
		Short: "Run one task of a Slurm array",
		Args:  cobra.ExactArgs(2),
		RunE:  func(cmd *cobra.Command, args []string) error { return runTask(cmd, args[0], args[1]) },
	}, &cobra.Command{
		Use:   "publish SUBMISSION",
		Short: "Publish what the tasks of a submission made",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return publishSubmission(cmd, args[0]) },
	})
	return cmd
}
