package results

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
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
	t.Columns = append(t.Columns, &Column{Field: field})
	return t.Columns[len(t.Columns)-1]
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
func (t *Table) Names() (names []string) {
	for _, c := range t.Columns {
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

// Labelled returns t behind constant columns. One of t's that has a label's name takes the prefix.
func (t *Table) Labelled(labels []Field, values []any, prefix string) *Table {
	labelled := NewTable(t.Name, labels...)
	labelled.Open = t.Open
	for i, c := range labelled.Columns {
		c.repeat(values[i], t.Len())
	}
	for _, c := range t.Columns {
		for labelled.Column(c.Name) != nil {
			c = new(*c)
			c.Name = prefix + "_" + c.Name
		}
		labelled.Columns = append(labelled.Columns, c)
	}
	return labelled
}

// Rows makes a table of structs. A field's tags declare its column:
//
//	T    float64  `column:"t,key" doc:"Training time."`
//	Loss *float64 `column:"test_loss,main" noise:"1e-6"`
//
// A nil pointer is NULL. See Field for key, main and noise.
func Rows[Row any](name string, rows []Row) *Table {
	t, all := &Table{Name: name}, reflect.ValueOf(rows)
	for _, declared := range declare(reflect.TypeFor[Row]()) {
		c := t.Add(declared.Field)
		c.Grow(len(rows))
		var exact, rounded float64 // a key seldom changes from row to row
		for i := range rows {
			switch v := reflect.Indirect(all.Index(i).FieldByIndex(declared.index)); {
			case !v.IsValid():
				c.Append(nil)
			case c.Type == Float && c.Key:
				if v.Float() != exact {
					exact, rounded = v.Float(), Round(v.Float())
				}
				c.AppendFloat(rounded)
			case c.Type == Float:
				c.AppendFloat(v.Float())
			case c.Type == Int:
				c.Append(v.Int())
			case c.Type == Bool:
				c.Append(v.Bool())
			default:
				c.Append(v.String())
			}
		}
	}
	return t
}

// Round keeps twelve digits, so that 3 × 0.1 and 0.3 are the same key.
func Round(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return rounded
}

type declaredField struct {
	Field
	index []int
}

var declarations sync.Map

func declare(row reflect.Type) (fields []declaredField) {
	if known, ok := declarations.Load(row); ok {
		return known.([]declaredField)
	}
	types := map[reflect.Kind]Type{reflect.Int: Int, reflect.Int64: Int, reflect.Float64: Float, reflect.String: Text, reflect.Bool: Bool}
	for _, f := range reflect.VisibleFields(row) {
		if f.Anonymous {
			continue
		}
		if f.Type.Kind() == reflect.Pointer {
			f.Type = f.Type.Elem()
		}
		tag := strings.Split(f.Tag.Get("column"), ",")
		if tag[0] == "" || types[f.Type.Kind()] == "" {
			panic(fmt.Sprintf("%v.%s needs a column tag, and to be an int, float64, string or bool", row, f.Name))
		}
		noise, _ := strconv.ParseFloat(f.Tag.Get("noise"), 64)
		fields = append(fields, declaredField{Field{
			Name: tag[0], Type: types[f.Type.Kind()], Key: slices.Contains(tag[1:], "key"), Main: slices.Contains(tag[1:], "main"),
			Noise: noise, Doc: f.Tag.Get("doc"),
		}, f.Index})
	}
	declarations.Store(row, fields)
	return fields
}
