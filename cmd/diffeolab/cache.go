package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline/cache"
)

func cacheCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cache",
		Short:   "Trim or check the cache",
		Example: "  diffeolab cache gc --size 5GB\n  diffeolab cache verify",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(gcCommand(), verifyCommand())
	return cmd
}

func gcCommand() *cobra.Command {
	var flags cacheFlags
	var limit cache.Limit
	var age string
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Trim the cache by size or age",
		Long: `Gc removes what has not been used for --age, then trims the cache to --size.
Bulky intermediate files go first, and results that were made from them stay
valid. It is safe during a run, whose files it leaves alone.`,
		Example: "  diffeolab cache gc --size 5GB\n  diffeolab cache gc --age 30d --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if limit.Size, err = flags.size("size"); err != nil {
				return err
			}
			if limit.Age, err = parseAge(age); err != nil {
				return err
			}
			store, err := flags.open()
			if err != nil {
				return err
			}
			t, err := store.Trim(cmd.Context(), limit)
			if err != nil {
				return err
			}
			verb := "Removed"
			if limit.DryRun {
				verb = "Would remove"
			}
			cmd.Printf("%s %s and %s (%s), leaving %s in %s\n", verb,
				english.Plural(t.Files, "file", ""), english.Plural(t.Entries, "job record", ""),
				humanize.IBytes(uint64(t.Freed)), humanize.IBytes(uint64(t.Kept)), store.Dir())
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&flags.CacheSize, "size", "", "keep at most `SIZE` (default "+defaultCacheSize+")")
	cmd.Flags().StringVar(&age, "age", "", "remove what has not been used for `TIME`, such as 12h or 30d")
	cmd.Flags().BoolVar(&limit.DryRun, "dry-run", false, "only say what would be removed")
	return cmd
}

// parseAge reads a duration, or a number of days. Only empty text gives zero.
func parseAge(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	duration := text
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil {
			duration = fmt.Sprintf("%fh", 24*days)
		}
	}
	age, err := time.ParseDuration(duration)
	if err != nil || age < 0 {
		return 0, refuse(fmt.Errorf("--age: %q is not a time such as 12h or 30d", text))
	}
	return max(age, time.Nanosecond), nil
}

func verifyCommand() *cobra.Command {
	var flags cacheFlags
	cmd := &cobra.Command{
		Use:     "verify",
		Short:   "Check every file in the cache against its hash",
		Long:    "Verify reads the whole cache. It removes what is damaged, which is remade when next needed.",
		Example: "  diffeolab cache verify",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := flags.open()
			if err != nil {
				return err
			}
			checked, damaged, err := store.Verify(cmd.Context())
			if err != nil {
				return err
			}
			for _, path := range damaged {
				cmd.Println("damaged:", path)
			}
			if len(damaged) > 0 {
				count := english.Plural(len(damaged), "damaged file", "")
				return exitError{exitDiffers, fmt.Errorf("removed %s of %d", count, checked)}
			}
			cmd.Printf("All %s in %s are intact\n", english.Plural(checked, "file", ""), store.Dir())
			return nil
		},
	}
	flags.register(cmd)
	return cmd
}
