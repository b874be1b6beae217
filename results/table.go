package results

import (
	"slices"
)

// A Table is columns of equal length. A stage's main table has no name.
type Table struct {
	_       struct{} `cbor:",toarray"`
	Name    string
	Columns []*Column
	// Open marks a declaration that the data will add columns to.
	Open bool `cbor:"-"`
}

// NewTable returns a table without rows.
func NewTable(name string, fields ...Field) *Table {
	t := &Table{Name: name}
	for _, field := range fields {
		t.Add(field)
	}
	return t
}

// Add appends an empty column, for the caller to fill.
func (t *Table) Add(field Field) *Column {
	c := &Column{Field: field}
	t.Columns = append(t.Columns, c)
	return c
}

// Put appends a column, and drops any other of its name.
func (t *Table) Put(c *Column) {
	others := slices.DeleteFunc(slices.Clone(t.Columns), func(old *Column) bool { return old.Name == c.Name })
	t.Columns = append(others, c)
}

// HasMain reports whether any column is marked as main. If none is, a short printout keeps them all.
func (t *Table) HasMain() bool {
	return slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.Main })
}

// Len counts the rows.
func (t *Table) Len() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return t.Columns[0].Len()
}

// Column returns the named column, or nil.
func (t *Table) Column(name string) *Column {
	for _, c := range t.Columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// Names lists the columns.
func (t *Table) Names() []string { return Names(t.Columns) }

// Names lists the names of some columns.
func Names(columns []*Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// Keys returns the key columns.
func (t *Table) Keys() []*Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return !c.Key })
}

// AppendRow adds one value to each column.
func (t *Table) AppendRow(values ...any) {
	for i, c := range t.Columns {
		c.Append(values[i])
	}
}

// Take returns the given rows.
func (t *Table) Take(rows []int) *Table {
	taken := &Table{Name: t.Name, Open: t.Open}
	for _, c := range t.Columns {
		taken.Columns = append(taken.Columns, c.Take(rows))
	}
	return taken
}

// Head returns the first rows.
func (t *Table) Head(count int) *Table {
	rows := make([]int, count)
	for row := range rows {
		rows[row] = row
	}
	return t.Take(rows)
}

// Extend adds another table's rows, matching columns by name. What either lacks is NULL.
func (t *Table) Extend(from *Table) {
	before := t.Len()
	t.Open = t.Open || from.Open
	for _, c := range from.Columns {
		to := t.Column(c.Name)
		if to == nil {
			to = t.Add(c.Field)
			to.repeat(nil, before)
		}
		to.extend(c)
	}
	for _, c := range t.Columns {
		c.repeat(nil, before+from.Len()-c.Len())
	}
}

// WithConstants returns t behind columns that each hold one value. A column of t whose name is taken gets the prefix.
func (t *Table) WithConstants(fields []Field, values []any, prefix string) *Table {
	wider := NewTable(t.Name, fields...)
	wider.Open = t.Open
	for i, c := range wider.Columns {
		c.repeat(values[i], t.Len())
	}
	for _, c := range t.Columns {
		for wider.Column(c.Name) != nil {
			c = new(*c)
			c.Name = prefix + "_" + c.Name
		}
		wider.Columns = append(wider.Columns, c)
	}
	return wider
}
