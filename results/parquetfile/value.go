package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/boundlab/boundlab/results"
)

// leavesOf returns the elements of a schema that hold values.
func leavesOf(schema []format.SchemaElement) []format.SchemaElement {
	return slices.DeleteFunc(slices.Clone(schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
}

// fieldOf accepts a column of single values, or of lists of numbers at any depth.
func fieldOf(column *parquet.Column, leaves []format.SchemaElement) schemaField {
	leaf := column
	for len(leaf.Columns()) == 1 {
		leaf = leaf.Columns()[0]
	}
	list := leaf.MaxRepetitionLevel() > 0
	if !leaf.Leaf() || leaf != column && !list || column.Type().String() == "MAP" {
		return schemaField{refusal: errors.New("it is nested, with a map or a structure in each cell")}
	}
	element := leaves[leaf.Index()]
	field := schemaField{converter: converterOf(leaf.Type(), element), leaf: leaf.Index(), list: list}
	switch {
	case element.ConvertedType.Valid && element.ConvertedType.V == deprecated.Interval:
		field.refusal = errors.New("it holds intervals of the calendar, which have no one length")
	case strings.HasPrefix(leaf.Type().String(), "GEO"):
		field.refusal = errors.New("it holds geometries")
	case list && field.kind == results.Text:
		field.refusal = errors.New("it is nested, with a list of text in each cell")
	}
	return field
}

// A converter appends the values of one Parquet type to a column of its kind.
type converter struct {
	kind results.Type
	add  func(*results.Column, parquet.Value)
	// digits writes a whole number that a double would round. It is nil for other types.
	digits func(parquet.Value) string
}

func (to converter) addAll(c *results.Column, values []parquet.Value) {
	for _, v := range values {
		if v.IsNull() {
			c.Append(nil)
		} else {
			to.add(c, v)
		}
	}
}

func asFloat(convert func(parquet.Value) float64) converter {
	return converter{kind: results.Float, add: func(c *results.Column, v parquet.Value) { c.AppendFloat(convert(v)) }}
}

func asInt(convert func(parquet.Value) int64) converter {
	return converter{kind: results.Int, add: func(c *results.Column, v parquet.Value) {
		c.Null = append(c.Null, false)
		c.Ints = append(c.Ints, convert(v))
	}}
}

func asText(convert func(parquet.Value) string) converter {
	return converter{kind: results.Text, add: func(c *results.Column, v parquet.Value) {
		c.Null = append(c.Null, false)
		c.Texts = append(c.Texts, convert(v))
	}}
}

// converterOf goes by the logical type first. Times and UUIDs become the text that DuckDB casts them to.
func converterOf(t parquet.Type, element format.SchemaElement) converter {
	if element.LogicalType.String() == "FLOAT16" { // The library's own type does not say so.
		return asFloat(halfPrecision)
	}
	var logical format.LogicalTypeValue
	if annotation := t.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.DecimalType:
		return asDecimal(int(logical.Scale))
	case *format.DateType:
		return asTime(24*time.Hour, time.DateOnly, false)
	case *format.TimeType:
		return asTime(logical.Unit.Value.Duration(), clockLayout, false)
	case *format.TimestampType:
		return asTime(logical.Unit.Value.Duration(), momentLayout, logical.IsAdjustedToUTC)
	case *format.UUIDType:
		return asText(uuid)
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			to := asFloat(func(v parquet.Value) float64 { return float64(v.Uint64()) })
			to.digits = func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
			return to
		}
		if !logical.IsSigned {
			return asInt(func(v parquet.Value) int64 { return int64(v.Uint32()) })
		}
	}
	switch parquet.Kind(element.Type.V) {
	case parquet.Double:
		return asFloat(parquet.Value.Double)
	case parquet.Float:
		return asFloat(func(v parquet.Value) float64 { return float64(v.Float()) })
	case parquet.Boolean:
		return converter{kind: results.Bool, add: func(c *results.Column, v parquet.Value) { c.Append(v.Boolean()) }}
	case parquet.Int32, parquet.Int64:
		return asInt(whole)
	case parquet.Int96:
		return asText(legacyMoment)
	}
	return asText(byteString)
}

func whole(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func halfPrecision(v parquet.Value) float64 {
	return float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32())
}

func asDecimal(scale int) converter {
	to := asFloat(func(v parquet.Value) float64 {
		x, _ := unscaled(v).Float64()
		return x / math.Pow10(scale)
	})
	if scale == 0 {
		to.digits = func(v parquet.Value) string { return unscaled(v).String() }
	}
	return to
}

// unscaled returns a decimal's digits. Long ones are big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(whole(v))
	}
	raw := v.ByteArray()
	digits := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return digits
}

const (
	clockLayout  = "15:04:05.999999999"
	momentLayout = time.DateOnly + " " + clockLayout
)

// asTime converts counts of a unit since 1970.
func asTime(unit time.Duration, layout string, utc bool) converter {
	if utc {
		layout += "-07"
	}
	return asText(func(v parquet.Value) string {
		count := whole(v)
		if unit >= time.Second {
			return time.Unix(count*int64(unit/time.Second), 0).UTC().Format(layout)
		}
		perSecond := int64(time.Second / unit)
		return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC().Format(layout)
	})
}

// legacyMoment converts an INT96, which holds the nanoseconds since midnight and then the Julian day.
func legacyMoment(v parquet.Value) string {
	const julian1970, microsecondsPerDay = 2440588, 86400e6
	words := v.Int96()
	nanoseconds := int64(words[1])<<32 | int64(words[0])
	days := int64(int32(words[2])) - julian1970
	// Spark overflows as it writes the farthest dates, and the same overflow here undoes that.
	moment := time.UnixMicro(days*microsecondsPerDay + nanoseconds/1000)
	return moment.Add(time.Duration(nanoseconds % 1000)).UTC().Format(momentLayout)
}

func uuid(v parquet.Value) string {
	b := v.ByteArray()
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// byteString escapes bytes that are not UTF-8 as DuckDB does, since a column of text must be readable as such.
func byteString(v parquet.Value) string {
	raw := v.ByteArray()
	if utf8.Valid(raw) {
		return string(raw)
	}
	var text strings.Builder
	for _, b := range raw {
		if b < ' ' || b > '~' || strings.IndexByte(`\'"`, b) >= 0 {
			fmt.Fprintf(&text, `\x%02X`, b)
		} else {
			text.WriteByte(b)
		}
	}
	return text.String()
}
