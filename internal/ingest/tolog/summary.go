package tolog

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/store/robotlog"
)

// Count is a command's number of pairs in each split.
type Count struct {
	Command string
	Pairs   [robotlog.Test + 1]int
}

// Counts lists the planned log's commands.
func (c *Conversion) Counts() []Count {
	counts := make([]Count, len(c.Header.Commands))
	for split := range robotlog.Test + 1 {
		for i, pairs := range robotlog.Pairs(c.Steps, c.Header.Commands, split) {
			counts[i].Command, counts[i].Pairs[split] = c.Header.Commands[i], len(pairs)
		}
	}
	return counts
}

// Summary describes the planned log in a sentence.
func (c *Conversion) Summary() string {
	text := fmt.Sprintf("Read a %s: %s of %v in %s", c.Format, english.Plural(len(c.Steps), "frame", ""), c.Header.Size,
		english.Plural(c.Steps[len(c.Steps)-1].Episode-c.Steps[0].Episode+1, "episode", ""))
	if len(c.Header.Commands) == 0 {
		return text + "."
	}
	var train, test int
	for _, n := range c.Counts() {
		train, test = train+n.Pairs[robotlog.Train], test+n.Pairs[robotlog.Test]
	}
	return fmt.Sprintf("%s, with %s; %s to learn from and %s to test on.", text,
		english.Plural(len(c.Header.Commands), "command", ""), english.Plural(train, "pair", ""), humanize.Comma(int64(test)))
}
