package query

import (
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// maxRows bounds a join, which can multiply rows.
const maxRows = 50_000_000

// join keeps the rows that all the tables have. Columns whose names clash become stage_column.
func join(sources []registry.Source, on []registry.Named[string]) (*Frame, error) {
	owners := map[string]int{}
	for i, source := range sources {
		for _, c := range source.Table.Columns {
			owners[c.Name]++
		}
		if slices.ContainsFunc(sources[:i], func(other registry.Source) bool { return other.Name == source.Name }) {
			return nil, registry.Faultf("from", "%s is there twice", source.Name)
		}
	}
	f := &Frame{qualified: map[string]string{}}
	for _, source := range sources {
		next := &results.Table{}
		for _, c := range source.Table.Columns {
			own := *c
			if owners[c.Name] > 1 && !c.Key {
				own.Name = strings.ReplaceAll(source.Name, ".", "_") + "_" + c.Name
			}
			next.Columns, f.qualified[source.Name+"."+c.Name] = append(next.Columns, &own), own.Name
		}
		if f.Table == nil {
			f.Table = next
			continue
		}
		var err error
		if on, err = f.merge(source.Name, next, on); err != nil {
			return nil, err
		}
	}
	if len(on) > 0 {
		return nil, registry.Faultf("on", "%s must be a column of one table in from, and %s one of a later table: where names clash, write stage.column", on[0].Name, on[0].Value)
	}
	return f, nil
}

// merge joins one more table, and returns the pairs of on that did not apply to it.
func (f *Frame) merge(name string, next *results.Table, on []registry.Named[string]) (unused []registry.Named[string], err error) {
	var ours, theirs []*results.Column
	added := &results.Table{}
	for _, c := range next.Columns {
		if twin := f.Column(c.Name); twin == nil {
			added.Columns = append(added.Columns, c)
		} else {
			ours, theirs = append(ours, twin), append(theirs, c)
		}
	}
	lookUp, other := false, &Frame{Table: next, qualified: f.qualified}
	for _, pair := range on {
		left, _ := f.find(pair.Name)
		right, _ := other.find(pair.Value)
		if right == nil {
			right, _ = other.find(name + "." + pair.Value)
		}
		if left == nil || right == nil {
			unused = append(unused, pair)
			continue
		}
		ours, theirs, lookUp = append(ours, left), append(theirs, right), true
	}
	if ours == nil && len(next.Keys()) == 0 && next.Len() > 1 && len(unused) == 0 {
		return nil, registry.Faultf("from", "%s has no keys to join on: in a compute stage, name the columns that must agree in on, or give a command its keys", name)
	}
	matches := results.Matches(ours, f.Len(), theirs, next.Len())
	var ourRows, theirRows []int
	for row := range f.Len() {
		found := matches(row)
		if len(found) == 0 && lookUp { // dropping the row would bias whatever follows
			return nil, registry.Faultf("on", "no row of %s has %s = %s", name, theirs[len(theirs)-1].Name, ours[len(ours)-1].String(row))
		}
		if len(ourRows)+len(found) > maxRows {
			return nil, registry.Faultf("from", "joining %s gives over %d rows, the limit", name, maxRows)
		}
		for _, match := range found {
			ourRows, theirRows = append(ourRows, row), append(theirRows, match)
		}
	}
	if len(ourRows) == 0 && f.Len() > 0 && next.Len() > 0 {
		return nil, registry.Faultf("from", "no row of %s agrees with the tables before it in %s", name, strings.Join((&results.Table{Columns: ours}).Names(), ", "))
	}
	f.Table = &results.Table{Columns: append(f.Take(ourRows).Columns, added.Take(theirRows).Columns...)}
	return unused, nil
}
