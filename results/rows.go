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
