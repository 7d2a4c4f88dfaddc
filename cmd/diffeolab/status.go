package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/runner"
)

func statusCommand() *cobra.Command {
	var flags runFlags
	var asJSON, asGraph bool
	cmd := &cobra.Command{
		Use:   "status [EXPERIMENT...]",
		Short: "Say what would run, and why",
		Long: `Status lists the jobs that run would start, and the setting, input or code that
has changed since the results in --out were made. It also says whether those
results match the experiment, which it can tell without a cache. It runs nothing.`,
		Example: `  diffeolab status sweep.toml --set model.delta=0.3
  diffeolab status dds-paper --graph | dot -Tsvg > graph.svg
  diffeolab status --json`,
		ValidArgsFunction: completeExperiments,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.request(args)
			if err != nil {
				return err
			}
			s, err := flags.start(cmd, work{Request: request}, nil)
			if err != nil {
				return err
			}
			if err := s.Probe(cmd.Context()); err != nil {
				return err
			}
			report, err := s.status()
			if err != nil {
				return err
			}
			switch {
			case asJSON:
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				err = encoder.Encode(report)
			case asGraph:
				printGraph(cmd, report)
			default:
				printStatus(cmd, report)
			}
			return cmp.Or(err, refuse(runner.RefuseOversized(s.In(runner.Pending), s.Memory)))
		},
	}
	flags.registerPlanning(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every job as JSON")
	cmd.Flags().BoolVar(&asGraph, "graph", false, "print the graph of stages for Graphviz")
	cmd.MarkFlagsMutuallyExclusive("json", "graph")
	return cmd
}

type experimentStatus struct {
	Name        string `json:"name"`
	Outstanding int    `json:"outstanding"`
	Results     string `json:"results"` // the folder
	// Stale says how the results differ from what the experiment asks for.
	Stale  []string      `json:"stale"`
	Stages []stageStatus `json:"stages"`
}

type stageStatus struct {
	Name        string      `json:"name"`
	Kind        string      `json:"kind"`
	From        []string    `json:"from"`
	Outstanding int         `json:"outstanding"`
	Jobs        []jobStatus `json:"jobs"`
}

type jobStatus struct {
	Point  string   `json:"point"`
	Cached bool     `json:"cached"`
	Why    []string `json:"why,omitempty"`
	Memory int64    `json:"memory,omitempty"`
	Log    string   `json:"log,omitempty"` // the file in the cache with what its program printed
}

func (s *session) status() ([]experimentStatus, error) {
	_ = s.checkOwners() // Stale reports a folder that is taken
	var report []experimentStatus
	for _, e := range s.plan.Experiments {
		last := s.targets[e].Provenance().Keys()
		status := experimentStatus{Name: e.Name, Results: s.targets[e].Dir(pipeline.Results)}
		outputs, err := s.outputs(s.cmd.Context(), e)
		if err != nil {
			return nil, err
		}
		if status.Stale, err = s.targets[e].Stale(s.cmd.Context(), outputs); err != nil {
			return nil, err
		}
		for _, stage := range s.plan.Stages {
			if stage.Experiment.Root == e {
				own := s.stageStatus(stage, last[stage.Ref()])
				status.Stages = append(status.Stages, own)
				status.Outstanding += own.Outstanding
			}
		}
		report = append(report, status)
	}
	return report, nil
}

// stageStatus is given the keys with which the stage's points last ran.
func (s *session) stageStatus(stage *experiment.Stage, last map[string]cache.Fields) stageStatus {
	status := stageStatus{Name: stage.Ref(), Kind: stage.Kind.Name, From: []string{}}
	for _, input := range slices.Concat(stage.From...) {
		status.From = append(status.From, input.Ref())
	}
	for _, job := range stage.Jobs {
		result := s.Results[job.Index]
		own := jobStatus{Point: job.Point(), Cached: result.State == runner.Cached, Memory: result.Needs.Memory}
		if !own.Cached {
			status.Outstanding++
			own.Why = s.Why(s.cmd.Context(), result, last)
		} else {
			own.Log = s.transcript(result.Entry)
		}
		status.Jobs = append(status.Jobs, own)
	}
	return status
}

func (s *session) transcript(entry *cache.Entry) string {
	for _, f := range entry.Files {
		if f.Name == pipeline.Transcript {
			return s.Cache.Path(f)
		}
	}
	return ""
}

// firstFew shortens a list to what shows the pattern in a sweep.
func firstFew(list []string) []string {
	const shown = 5
	if len(list) > shown {
		return append(list[:shown-1:shown-1], "… (--json lists all)")
	}
	return list
}

// printStatus lists a stage's jobs once for each reason that they share.
func printStatus(cmd *cobra.Command, report []experimentStatus) {
	for _, e := range report {
		if e.Outstanding == 0 && len(e.Stale) == 0 {
			cmd.Printf("%s: up to date\n", e.Name)
			continue
		}
		cmd.Printf("%s: %s to run\n", e.Name, english.Plural(e.Outstanding, "job", ""))
		for _, stage := range e.Stages {
			var reasons []string
			points := map[string][]string{}
			for _, job := range stage.Jobs {
				if reason := strings.Join(job.Why, "; "); !job.Cached {
					if points[reason] == nil {
						reasons = append(reasons, reason)
					}
					points[reason] = append(points[reason], job.Point)
				}
			}
			for _, reason := range reasons {
				list := points[reason]
				cmd.Printf("  %s (%d of %d): %s\n", stage.Name, len(list), len(stage.Jobs), reason)
				if len(list) < len(stage.Jobs) {
					cmd.Printf("      %s\n", strings.Join(firstFew(list), "\n      "))
				}
			}
		}
		if len(e.Stale) == 0 {
			cmd.Printf("%s was made from these settings and input files\n", e.Results)
		} else {
			cmd.Printf("%s is out of date\n  %s\n", e.Results, strings.Join(firstFew(e.Stale), "\n  "))
		}
	}
}

func printGraph(cmd *cobra.Command, report []experimentStatus) {
	cmd.Println("digraph {\n  rankdir = LR\n  node [shape = box]")
	for i, e := range report {
		id := func(stage string) string { return strconv.Quote(e.Name + "/" + stage) }
		cmd.Printf("  subgraph cluster_%d {\n    label = %q\n", i, e.Name)
		for _, stage := range e.Stages {
			label, style := stage.Name+"\n"+stage.Kind+", "+english.Plural(len(stage.Jobs), "job", ""), "solid"
			if stage.Outstanding > 0 {
				label, style = label+"\n"+strconv.Itoa(stage.Outstanding)+" to run", "filled"
			}
			cmd.Printf("    %s [label = %q, style = %s]\n", id(stage.Name), label, style)
			for _, input := range stage.From {
				cmd.Printf("    %s -> %s\n", id(input), id(stage.Name))
			}
		}
		cmd.Println("  }")
	}
	cmd.Println("}")
}
