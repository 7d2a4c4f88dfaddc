package report

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
)

// IndexFile is the page, in the results folder, that leads to every report.
const IndexFile = "index.html"

// indexMark tells our index from a page of the user's own.
const indexMark = `<meta name="generator" content="diffeolab">`

type indexEntry struct {
	Name        string
	Target      template.URL
	Title, Lead template.HTML // as the report has escaped them
}

// Index returns a page with the opening of each report in a results folder, or nil if
// there is none. It fails if the folder has an index that is not ours to replace.
func Index(results string) ([]byte, error) {
	folder := os.DirFS(results)
	reports, _ := fs.Glob(folder, "*/"+reportFile)
	var entries []indexEntry
	for _, file := range reports {
		page, err := fs.ReadFile(folder, file)
		if err != nil {
			return nil, err
		}
		_, header, _ := strings.Cut(string(page), "<header>\n<h1>")
		header, _, _ = strings.Cut(header, "</header>")
		if title, lead, ok := strings.Cut(header, "</h1>"); ok {
			target := template.URL("./" + (&url.URL{Path: file}).EscapedPath())
			entries = append(entries, indexEntry{path.Dir(file), target, template.HTML(title), template.HTML(lead)})
		}
	}
	if entries == nil {
		return nil, nil
	}
	old, err := fs.ReadFile(folder, IndexFile)
	if !errors.Is(err, fs.ErrNotExist) && !bytes.Contains(old, []byte(indexMark)) {
		return nil, fmt.Errorf("%s has an %s that diffeolab did not write, so it is left as it is", results, IndexFile)
	}
	return execute("index", page{Title: "Results", Index: entries})
}
