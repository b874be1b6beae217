package results

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
)

// converter chooses the column type for a Parquet type, and how to append its values.
func converter(t parquet.Type, logical format.LogicalType) (Type, func(*Column, parquet.Value)) {
	name := t.String()
	var precision, scale int
	_, notDecimal := fmt.Sscanf(name, "DECIMAL(%d,%d)", &precision, &scale)
	switch kind := t.Kind(); {
	case notDecimal == nil:
		return Float, func(c *Column, v parquet.Value) { c.AppendFloat(unscaled(v) / math.Pow10(scale)) }
	case logical.String() == "FLOAT16": // the library's own type does not say so
		return Float, func(c *Column, v parquet.Value) {
			c.AppendFloat(float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()))
		}
	case kind == parquet.Double:
		return Float, func(c *Column, v parquet.Value) { c.AppendFloat(v.Double()) }
	case kind == parquet.Float:
		return Float, func(c *Column, v parquet.Value) { c.AppendFloat(float64(v.Float())) }
	case kind == parquet.Boolean:
		return Bool, func(c *Column, v parquet.Value) { c.Append(v.Boolean()) }
	case name == "INT(64,false)":
		return Float, func(c *Column, v parquet.Value) { c.AppendFloat(float64(v.Uint64())) }
	case strings.HasSuffix(name, ",false)") && kind == parquet.Int32:
		return Int, func(c *Column, v parquet.Value) { c.Append(int64(v.Uint32())) }
	case kind == parquet.Int32:
		return Int, func(c *Column, v parquet.Value) { c.Append(int64(v.Int32())) }
	case kind == parquet.Int64:
		return Int, func(c *Column, v parquet.Value) { c.Append(v.Int64()) }
	}
	return Text, func(c *Column, v parquet.Value) { c.Append(v.String()) }
}

// unscaled returns a decimal's digits. Long ones are big-endian two's complement.
func unscaled(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	}
	raw := v.ByteArray()
	digits := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	x, _ := digits.Float64()
	return x
}
