package query

import (
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// maxRows bounds a join, which can multiply rows.
const maxRows = 50_000_000

// A pair of the parameter on names a column of an earlier table, and one of a later table.
type pair = registry.Named[string]

// join keeps the rows that all the tables have. Columns whose names clash become stage_column.
func join(job *registry.Job, sources []registry.Source, on []pair) (*Frame, error) {
	owners := map[string]int{}
	for i, source := range sources {
		for _, c := range source.Table.Columns {
			owners[c.Name]++
		}
		if slices.ContainsFunc(sources[:i], func(other registry.Source) bool { return other.Name == source.Name }) {
			return nil, registry.Faultf("from", "%s is there twice", source.Name)
		}
	}
	f := &Frame{qualified: map[string]string{}, job: job}
	for _, source := range sources {
		next := &results.Table{}
		for _, c := range source.Table.Columns {
			own := *c
			if owners[c.Name] > 1 && !c.Key {
				own.Name = strings.ReplaceAll(source.Name, ".", "_") + "_" + c.Name
			}
			next.Columns = append(next.Columns, &own)
			f.qualified[source.Name+"."+c.Name] = own.Name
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
		return nil, registry.Faultf("on", "%s must be a column of one table in from, and %s one of a later table: "+
			"where names clash, write stage.column", on[0].Name, on[0].Value)
	}
	return f, nil
}

// A side is one of the two tables of a join.
type side struct {
	*results.Table
	matched []*results.Column // that must agree with the other side's: the shared keys, and then those of on
	rows    []int             // that make the result
}

// rowBytes is the side's part in the memory of a joined row.
func (s *side) rowBytes() int64 {
	const rowNumber, nullFlag, number, stringHeader = 8, 1, 8, 16
	bytes := int64(rowNumber)
	for _, c := range s.Columns {
		if c.Type == results.Text {
			bytes += nullFlag + stringHeader
		} else {
			bytes += nullFlag + number
		}
	}
	return bytes
}

// merge joins one more table, and returns the pairs of on that did not apply to it.
func (f *Frame) merge(name string, next *results.Table, on []pair) (unused []pair, err error) {
	left, right := &side{Table: f.Table}, &side{Table: next}
	for _, c := range next.Columns {
		if twin := f.Column(c.Name); twin != nil {
			left.matched = append(left.matched, twin)
			right.matched = append(right.matched, c)
		}
	}
	other := &Frame{Table: next, qualified: f.qualified}
	for _, pair := range on {
		ours, _ := f.find(pair.Name)
		theirs, _ := other.find(pair.Value)
		if theirs == nil {
			theirs, _ = other.find(name + "." + pair.Value)
		}
		if ours == nil || theirs == nil {
			unused = append(unused, pair)
			continue
		}
		if row := slices.Index(ours.Null, true); row >= 0 && !ours.Sparse {
			return nil, registry.Faultf("on", "%s is NULL in row %d, which matches nothing: "+
				"leave such rows out in an earlier stage, with where: %[1]s != nil", pair.Name, row)
		}
		left.matched = append(left.matched, ours)
		right.matched = append(right.matched, theirs)
	}
	if left.matched == nil && len(next.Keys()) == 0 && next.Len() > 1 && len(unused) == 0 {
		return nil, registry.Faultf("from", "%s has no keys to join on: "+
			"in a compute stage, name the columns that must agree in on, or give a command its keys", name)
	}
	if err := pairRows(f.job, name, left, right, len(unused) < len(on)); err != nil {
		return nil, err
	}
	f.Table = combine(left, right)
	return unused, nil
}

// pairRows chooses the rows of both sides. In a look-up, dropping a left row would bias whatever follows.
func pairRows(job *registry.Job, name string, left, right *side, lookUp bool) error {
	partners := match(left.matched, left.Len(), right.matched, right.Len())
	total := 0
	for row := range left.Len() {
		found := len(partners(row))
		if found == 0 && lookUp {
			last := len(left.matched) - 1
			return registry.Faultf("on", "no row of %s has %s = %s",
				name, right.matched[last].Name, left.matched[last].String(row))
		}
		total += found
		if total > maxRows {
			return registry.Faultf("from", "joining %s gives over %d rows, the limit", name, maxRows)
		}
	}
	if left.Len() == 0 || right.Len() == 0 {
		return nil
	}
	keys := strings.Join(results.Names(left.matched), ", ")
	if total == 0 {
		return registry.Faultf("from", "no row of %s agrees with the tables before it in %s", name, keys)
	}
	bytes := int64(total) * (left.rowBytes() + right.rowBytes())
	if err := job.Reserve(bytes, "the rows of the tables in from, with where in an earlier stage"); err != nil {
		return err
	}
	left.rows, right.rows = make([]int, 0, total), make([]int, 0, total)
	for row := range left.Len() {
		for _, partner := range partners(row) {
			left.rows = append(left.rows, row)
			right.rows = append(right.rows, partner)
		}
	}
	for _, s := range []*side{left, right} {
		if lost := s.lostTable(); lost != "" {
			return registry.Faultf("from", "joining %s would drop all the rows with %s, "+
				"since none agrees with the other table in %s", name, lost, keys)
		}
	}
	return nil
}

// combine puts the chosen rows side by side. A shared key appears once, with a value if either side has one.
func combine(left, right *side) *results.Table {
	joined := &results.Table{Columns: left.Take(left.rows).Columns}
	for _, c := range right.Columns {
		twin := joined.Column(c.Name)
		switch {
		case twin == nil:
			joined.Columns = append(joined.Columns, c.Take(right.rows))
		case twin.Sparse:
			*twin = *fillGaps(twin, c.Take(right.rows))
		}
	}
	return joined
}
