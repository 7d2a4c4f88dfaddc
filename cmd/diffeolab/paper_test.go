package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestPaperCompiles(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("pdftotext"); err != nil || exec.Command("kpsewhich", "booktabs.sty").Run() != nil {
		t.Skip("needs pdflatex, booktabs and pdftotext")
	}
	p := newProject(t, "")
	check(t, os.CopyFS(p.dir, os.DirFS(filepath.Join(docs, "examples/paper"))))
	if cmd, output := p.command("run", "study.toml"); cmd.Run() != nil {
		t.Fatal(output)
	}
	run := func(program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Dir = p.dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	run("pdflatex", "-halt-on-error", "-draftmode", "paper")
	if log := run("pdflatex", "-halt-on-error", "paper"); regexp.MustCompile(`Overfull|Warning|warning`).MatchString(log) {
		t.Error(log)
	}

	numbers, err := csv.NewReader(strings.NewReader(p.outputs()["results/study/numbers.csv"])).ReadAll()
	check(t, err)
	ratio, err := strconv.ParseFloat(numbers[1][len(numbers[1])-1], 64)
	check(t, err)
	quoted := fmt.Sprintf("is %#.2g times", ratio)
	text := strings.Join(strings.Fields(run("pdftotext", "paper.pdf", "-")), " ")
	// From the macros, the table, a figure's own text, and its caption.
	for _, want := range []string{quoted, "RMSE gain", "(b) weighted", "Simulated data. Means of 3 seeds."} {
		if !strings.Contains(text, want) {
			t.Errorf("the paper lacks %q:\n%s", want, text)
		}
	}
	if !strings.Contains(p.outputs()["results/study/report.html"], quoted) {
		t.Errorf("the report's finding lacks %q", quoted)
	}
}
