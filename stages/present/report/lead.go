package report

import (
	"regexp"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// lead opens the page with its finding and one figure, which it takes out of the results.
func (p *page) lead(job *pipeline.Job, s Settings) error {
	finding, err := p.fillIn(s.Finding)
	if err != nil {
		return err
	}
	p.Finding = paragraphs(finding)
	var claims []claim
	for _, shown := range p.Claims {
		claims = append(claims, shown.Claims...)
	}
	var sentences []string
	for _, group := range groupsOf(claims) {
		sentences = append(sentences, group.Tally)
	}
	p.Headlines = headlines(claims)

	// What a single evaluation says is the finding, if there is no other. A sweep says too much.
	scoresLead := s.Finding == "" && len(claims) == 0
	for _, st := range p.Stages {
		for _, n := range st.Notes {
			switch {
			case st.Points > 1 || st.Type == artifact.Claims:
			case scoresLead && st.Type == artifact.Table:
				sentences = append(sentences, n.Text)
			case !slices.Contains(p.Notes, n.Text):
				p.Notes = append(p.Notes, n.Text)
			}
		}
	}
	if len(p.Notes) > mostNotes || s.Introduction != "" { // They are also listed under their stages.
		p.Notes = nil
	}
	p.Finding = append(p.Finding, paragraphs(strings.Join(sentences, " "))...)
	p.chooseFigure(job, s.Figure)
	return nil
}

func (p *page) chooseFigure(job *pipeline.Job, name string) {
	var figures []string
	for i, shown := range p.Results {
		if shown.Type != artifact.Figure {
			continue
		}
		if len(shown.Images) > 0 && (name == "" || name == shown.Stage) {
			p.Figure, p.Results = &shown, slices.Delete(p.Results, i, i+1)
			return
		}
		figures = append(figures, shown.Stage)
	}
	if name == "" {
		return
	}
	// It may have failed, or --set may have removed it, and the rest is still worth showing.
	if !slices.Contains(figures, name) {
		job.Warnf("The report has no figure %q to open with; %s", name, naming.Hint(name, figures))
	}
	p.chooseFigure(job, "")
}

var macroName = regexp.MustCompile(`\{[A-Za-z]+\}`)

// fillIn replaces each {Name} by the value of that macro.
func (p *page) fillIn(text string) (filled string, err error) {
	values := map[string]string{}
	var names []string
	for _, shown := range p.Results {
		for _, c := range shown.macros {
			values[c.Heading.Text], names = c.Cells[0].Text, append(names, c.Heading.Text)
		}
	}
	incomplete := slices.ContainsFunc(p.Results, func(shown section) bool { return shown.Missing != "" })
	filled = macroName.ReplaceAllStringFunc(text, func(reference string) string {
		name := strings.Trim(reference, "{}")
		if value, ok := values[name]; ok {
			return value
		}
		if !incomplete {
			err = pipeline.Invalid("finding", "no published table has the macro %q; %s", name, naming.Hint(name, names))
		}
		return "(missing)"
	})
	return filled, err
}

// tellApart gives every section a title of its own.
func tellApart(sections []section) {
	first := map[string]pipeline.Type{}
	for i, shown := range sections {
		switch earlier, taken := first[shown.Title]; {
		case !taken:
			first[shown.Title] = shown.Type
		case earlier == artifact.Figure && shown.Type == artifact.Table && first[shown.Title+inNumbers] == "":
			sections[i].Title += inNumbers
			first[sections[i].Title] = shown.Type
		default:
			sections[i].Title += " (" + shown.Stage + ")"
		}
	}
}

const inNumbers = ", in numbers"
