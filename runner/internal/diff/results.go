package diff

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// compareFile compares a table or a saved file, which one of the runs may lack.
func (c *comparison) compareFile(file string) error {
	name, isTable := strings.CutSuffix(file, ".parquet")
	inA, inB := c.a.files[file], c.b.files[file]
	switch {
	case !isTable:
		return c.compareSaved(file)
	case inA && inB:
		return c.compareTables(name, file)
	case name == stageOf(file): // A main table is not something that a release adds.
		c.Results = append(c.Results, name+": "+c.onlyIn(inA))
	default:
		c.extra(name, inA)
	}
	return nil
}

// extra reports an output that just one run has. Releases add outputs, which makes no two runs differ.
func (c *comparison) extra(what string, inA bool) {
	if c.sameProgram() {
		c.Results = append(c.Results, what+": "+c.onlyIn(inA))
	} else {
		c.note("%s is %s.", what, c.onlyIn(inA))
	}
}

func (c *comparison) compareSaved(file string) error {
	if !c.a.listsFiles() || !c.b.listsFiles() {
		return nil
	}
	if c.a.files[file] != c.b.files[file] {
		c.Files = append(c.Files, file+": "+c.onlyIn(c.a.files[file]))
		return nil
	}
	a, unreadA := registry.Measure(filepath.Join(c.a.folder.Path, file))
	b, unreadB := registry.Measure(filepath.Join(c.b.folder.Path, file))
	if err := cmp.Or(unreadA, unreadB); err != nil || a.Digest == b.Digest {
		return err
	}
	if c.tolerance > 0 {
		c.note("%s has other bytes, which may be within the tolerance.", file)
	} else {
		c.Files = append(c.Files, file+": its bytes differ")
	}
	return nil
}

func (c *comparison) compareTables(name, file string) error {
	a, unreadA := c.a.read(file)
	b, unreadB := c.b.read(file)
	if err := cmp.Or(unreadA, unreadB); err != nil {
		return err
	}
	c.Tables++
	p := pairRows(a, b, c.a.hasAxis)
	c.reportUnpaired(name, a, p.rowsA, true)
	c.reportUnpaired(name, b, p.rowsB, false)
	for _, column := range a.Columns {
		other := b.Column(column.Name)
		if other == nil {
			c.extra(name+": "+column.Name, true)
		} else if change := p.largestChange(column, other, c.tolerance); change != "" {
			c.Results = append(c.Results, fmt.Sprintf("%s: %s: %s", name, column.Name, change))
		}
	}
	for _, column := range b.Columns {
		if a.Column(column.Name) == nil {
			c.extra(name+": "+column.Name, false)
		}
	}
	return nil
}

// reportUnpaired counts the rows of one table that have no partner in the other, and shows the first.
func (c *comparison) reportUnpaired(name string, table *results.Table, paired []int, inA bool) {
	if len(paired) == table.Len() {
		return
	}
	hasPartner := make([]bool, table.Len())
	for _, row := range paired {
		hasPartner[row] = true
	}
	first := slices.Index(hasPartner, false)
	count := english.Plural(table.Len()-len(paired), "row", "")
	where := place(table.Keys(), table.Keys(), first, first)
	c.Results = append(c.Results, fmt.Sprintf("%s: %s %s, starting at %s", name, count, c.onlyIn(inA), where))
}
