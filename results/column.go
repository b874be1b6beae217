// Package results holds typed tables, and stores them: as Parquet in an output folder, and in summary as a lock file.
//
// Start at Column and Table, which stages make and read. Folder writes a run's files, and Lock summarizes them.
// The package parquetfile reads tables back.
package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Type is what a column holds. The names are DuckDB's.
type Type string

// The column types.
const (
	Int   Type = "BIGINT"
	Float Type = "DOUBLE"
	Text  Type = "VARCHAR"
	Bool  Type = "BOOLEAN"
)

// Numeric reports whether the type is a number.
func (t Type) Numeric() bool { return t == Int || t == Float }

// Unite returns the type that can hold both.
func (t Type) Unite(other Type) Type {
	switch {
	case t == other || other == "":
		return t
	case t == "":
		return other
	case t.Numeric() && other.Numeric():
		return Float
	}
	return Text
}

// TypeOf returns the type of a column value, or "" for NULL.
func TypeOf(value any) Type {
	switch value.(type) {
	case nil:
		return ""
	case int, int64:
		return Int
	case float64:
		return Float
	case bool:
		return Bool
	}
	return Text
}

// A Field declares a column.
type Field struct {
	_    struct{} `cbor:",toarray"`
	Name string
	Type Type
	// The keys of a table together identify a row. Keys with the same Group move together, as paired axes do.
	Key   bool
	Group string
	// Stacks marks a key that names the tables of a stack. Sparse marks a key that some of those tables lack:
	// it is NULL in their rows, which hold for all its values.
	Stacks, Sparse bool
	// Main marks the columns that a short printout keeps.
	Main bool
	// Noise is the absolute difference that rounding alone can cause between two processors.
	Noise float64
	Doc   string `cbor:"-"`
}

// IsAxis reports whether the field is an axis of the sweep.
func (f Field) IsAxis() bool { return f.Key && f.Group != "" }

// MovesWith reports whether two keys are one, or of one group.
func (f Field) MovesWith(other Field) bool {
	return cmp.Or(f.Group, f.Name) == cmp.Or(other.Group, other.Name)
}

// A Column is a field and its values. It uses the one slice that its type needs.
type Column struct {
	_ struct{} `cbor:",toarray"`
	Field
	Null   []bool
	Ints   []int64 // also 0 and 1 for Bool
	Floats []float64
	Texts  Texts
}

// Len counts the values.
func (c *Column) Len() int { return len(c.Null) }

// Value returns an int64, a float64, a string, a bool or, for NULL, nil.
func (c *Column) Value(row int) any {
	switch {
	case c.Null[row]:
		return nil
	case c.Type == Float:
		return c.Floats[row]
	case c.Type == Int:
		return c.Ints[row]
	case c.Type == Bool:
		return c.Ints[row] != 0
	}
	return c.Texts[row]
}

// Number returns a value of any type but Text as a float64, and NULL as NaN.
func (c *Column) Number(row int) float64 {
	switch {
	case c.Null[row]:
		return math.NaN()
	case c.Type == Float:
		return c.Floats[row]
	}
	return float64(c.Ints[row])
}

// String returns a value in full, and NULL as nothing.
func (c *Column) String(row int) string { return Format(c.Value(row)) }

// Format writes a value so that it reads back the same.
func Format(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		// In this range, plain digits are no harder to read than an exponent.
		if size := math.Abs(v); size >= 1e-4 && size < 1e15 {
			return strconv.FormatFloat(v, 'f', -1, 64)
		}
	}
	return fmt.Sprint(value)
}

// Compare orders two rows, with NULL last.
func (c *Column) Compare(a, b int) int {
	switch {
	case c.Null[a] && !c.Null[b]:
		return 1
	case c.Null[b] && !c.Null[a]:
		return -1
	case c.Type == Text:
		return cmp.Compare(c.Texts[a], c.Texts[b])
	case c.Type == Float:
		return cmp.Compare(c.Floats[a], c.Floats[b])
	}
	return cmp.Compare(c.Ints[a], c.Ints[b])
}

// AppendFloat adds a number to a Float column. NaN becomes NULL, since readers disagree about NaN.
func (c *Column) AppendFloat(x float64) {
	null := math.IsNaN(x)
	if null {
		x = 0
	}
	c.Null = append(c.Null, null)
	c.Floats = append(c.Floats, x)
}

// Append adds a value of the column's type, or of one that unites to it.
func (c *Column) Append(value any) {
	var whole int64
	number := math.NaN()
	switch v := value.(type) {
	case int:
		whole, number = int64(v), float64(v)
	case int64:
		whole, number = v, float64(v)
	case float64:
		whole, number = int64(v), v
	case bool:
		if v {
			whole = 1
		}
	}
	switch c.Type {
	case Float:
		c.AppendFloat(number)
		return
	case Text:
		c.Texts = append(c.Texts, Format(value))
	default:
		c.Ints = append(c.Ints, whole)
	}
	c.Null = append(c.Null, value == nil)
}

// Grow makes room for so many more values.
func (c *Column) Grow(count int) {
	c.Null = slices.Grow(c.Null, count)
	switch c.Type {
	case Float:
		c.Floats = slices.Grow(c.Floats, count)
	case Text:
		c.Texts = slices.Grow(c.Texts, count)
	default:
		c.Ints = slices.Grow(c.Ints, count)
	}
}

// fewRows is the count below which appending one value at a time is quicker. Most jobs have fewer rows.
const fewRows = 8

// repeat appends one value so many times.
func (c *Column) repeat(value any, count int) {
	if count < fewRows {
		for range count {
			c.Append(value)
		}
		return
	}
	one := Column{Field: c.Field}
	one.Append(value)
	c.extend(&Column{
		Field:  c.Field,
		Null:   slices.Repeat(one.Null, count),
		Ints:   slices.Repeat(one.Ints, count),
		Floats: slices.Repeat(one.Floats, count),
		Texts:  slices.Repeat(one.Texts, count),
	})
}

// Widen converts the column, if it must, so that it can also hold another type.
func (c *Column) Widen(other Type) {
	if united := c.Type.Unite(other); united != c.Type {
		old := *c
		*c = Column{Field: old.Field}
		c.Type = united
		c.extend(&old)
	}
}

func (c *Column) extend(from *Column) {
	c.Widen(from.Type)
	c.Noise = max(c.Noise, from.Noise) // It may depend on the rows, which a declaration lacks.
	if c.Type != from.Type {
		for row := range from.Null {
			c.Append(from.Value(row))
		}
		return
	}
	c.Null = join(c.Null, from.Null)
	c.Ints = join(c.Ints, from.Ints)
	c.Floats = join(c.Floats, from.Floats)
	c.Texts = join(c.Texts, from.Texts)
}

// join appends values. If they are the first, it shares them, and leaves no room to append in place.
func join[S ~[]T, T any](values, more S) S {
	if len(values) == 0 {
		return slices.Clip(more)
	}
	return append(values, more...)
}

// Take returns the given rows.
func (c *Column) Take(rows []int) *Column {
	return &Column{
		Field:  c.Field,
		Null:   take(c.Null, rows),
		Ints:   take(c.Ints, rows),
		Floats: take(c.Floats, rows),
		Texts:  take(c.Texts, rows),
	}
}

func take[T any](values []T, rows []int) []T {
	if len(values) == 0 {
		return nil
	}
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = values[row]
	}
	return taken
}
