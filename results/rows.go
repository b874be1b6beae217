package results

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Rows makes a table of structs. A field's tags declare its column:
//
//	T    float64  `column:"t,key" doc:"Training time."`
//	Loss *float64 `column:"test_loss,main" noise:"1e-6"`
//
// A nil pointer is NULL. See Field for key, main and noise.
func Rows[Row any](name string, rows []Row) *Table {
	t := &Table{Name: name}
	for _, declared := range declare(reflect.TypeFor[Row]()) {
		t.Add(declared.Field).appendField(reflect.ValueOf(rows), declared.index)
	}
	return t
}

// appendField appends one field of each struct in a slice.
func (c *Column) appendField(rows reflect.Value, index []int) {
	c.Grow(rows.Len())
	var exact, rounded float64 // Rounding is slow, and a key seldom changes from row to row.
	for i := range rows.Len() {
		v := reflect.Indirect(rows.Index(i).FieldByIndex(index))
		switch {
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

// Round keeps twelve digits, so that 3 × 0.1 and 0.3 are the same key.
func Round(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return rounded
}

type declaredField struct {
	Field
	index []int
}

// declarations has the fields of each type of row, since every job of a sweep asks for them.
var declarations sync.Map

var columnTypes = map[reflect.Kind]Type{
	reflect.Int: Int, reflect.Int64: Int, reflect.Float64: Float, reflect.String: Text, reflect.Bool: Bool,
}

func declare(row reflect.Type) (fields []declaredField) {
	if known, ok := declarations.Load(row); ok {
		return known.([]declaredField)
	}
	for _, f := range reflect.VisibleFields(row) {
		if f.Anonymous {
			continue
		}
		field := fieldFromTags(f)
		if field.Name == "" || field.Type == "" {
			panic(fmt.Sprintf("%v.%s needs a column tag, and to be an int, float64, string or bool", row, f.Name))
		}
		fields = append(fields, declaredField{field, f.Index})
	}
	declarations.Store(row, fields)
	return fields
}

func fieldFromTags(f reflect.StructField) Field {
	held := f.Type
	if held.Kind() == reflect.Pointer {
		held = held.Elem()
	}
	tag := strings.Split(f.Tag.Get("column"), ",")
	noise, _ := strconv.ParseFloat(f.Tag.Get("noise"), 64) // Without the tag it is 0.
	return Field{
		Name:  tag[0],
		Type:  columnTypes[held.Kind()],
		Key:   slices.Contains(tag[1:], "key"),
		Main:  slices.Contains(tag[1:], "main"),
		Noise: noise,
		Doc:   f.Tag.Get("doc"),
	}
}
