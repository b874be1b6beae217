// Package diff compares two output folders, causes first: their settings, data and jobs, and then their results.
// It reads only the folders, so the specs and the data need not be at hand. Start at Folders.
package diff

import (
	"context"
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// A Report says how the second of two runs differs from the first. Each entry is a line for people to read.
type Report struct {
	Settings, Data, Jobs, Results, Files []string
	// Notes may explain a difference, but are none themselves.
	Notes []string
	// Tables counts the tables that both runs have.
	Tables int
}

// Differs reports whether the runs differ.
func (r *Report) Differs() bool {
	return len(r.Settings)+len(r.Data)+len(r.Jobs)+len(r.Results)+len(r.Files) > 0
}

// A comparison fills in a report.
type comparison struct {
	Report
	a, b      *run
	tolerance float64
}

// Folders compares two output folders. Numbers that agree within the relative tolerance count as equal.
// The kinds of stage tell what a folder of format 1 does not record.
func Folders(ctx context.Context, a, b string, tolerance float64, kinds registry.Registry) (*Report, error) {
	first, err := openRun(a, kinds)
	if err != nil {
		return nil, err
	}
	second, err := openRun(b, kinds)
	if err != nil {
		return nil, err
	}
	c := &comparison{a: first, b: second, tolerance: tolerance}
	if !c.sameProgram() {
		c.note("%s was written by %s, and %s by %s.", a, first.program(), b, second.program())
	}
	c.compareSettings()
	c.compareData()
	c.compareJobs()
	for _, name := range results.KeysOf(first.files, second.files) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := c.compareFile(name); err != nil {
			return nil, err
		}
	}
	return &c.Report, nil
}

func (c *comparison) sameProgram() bool { return c.a.program() == c.b.program() }

func (c *comparison) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// onlyIn names the one run that has something.
func (c *comparison) onlyIn(first bool) string {
	if first {
		return "only in " + c.a.folder.Path
	}
	return "only in " + c.b.folder.Path
}
