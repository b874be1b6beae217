package sheet

import (
	"encoding/binary"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/boundlab/boundlab/results"
)

const npyMagic = "\x93NUMPY"

// An array is the content of a .npy file, as numpy.lib.format describes it.
type array struct {
	rows, width int
	shape       []int
	fortran     bool // the first axis varies fastest

	kind  byte // NumPy's letter for the type
	size  int  // of a value, in bytes
	order binary.ByteOrder
	data  []byte
	// keepDigits reads unsigned numbers as text, since doubles would merge some long ones.
	keepDigits bool
}

var (
	errCutOff = errors.New("it is cut off, or claims more than it holds")

	typePattern  = regexp.MustCompile(`'descr': *'([<>|])(b1|[iu][1248]|f[248]|[US][1-9]\d{0,5})'`)
	shapePattern = regexp.MustCompile(`'shape': *\(([\d, ]*)\)`)
)

func parseArray(content []byte) (*array, error) {
	header, data, err := splitArray(content)
	if err != nil {
		return nil, err
	}
	dtype := typePattern.FindStringSubmatch(header)
	if dtype == nil {
		return nil, errors.New("it holds objects, records, times or complex numbers: " +
			"save it with astype(float) or astype(str)")
	}
	a := &array{kind: dtype[2][0], order: binary.LittleEndian, data: data}
	a.fortran = strings.Contains(header, "'fortran_order': True")
	a.size, _ = strconv.Atoi(dtype[2][1:])
	if a.kind == 'U' {
		a.size *= 4
	}
	if dtype[1] == ">" {
		a.order = binary.BigEndian
	}
	return a, a.readShape(header)
}

// splitArray returns the text of a file's header, and the bytes after it.
func splitArray(content []byte) (header string, data []byte, err error) {
	if len(content) < 12 || string(content[:len(npyMagic)]) != npyMagic {
		return "", nil, errors.New("it is not in NumPy's format")
	}
	start, length := 10, int(binary.LittleEndian.Uint16(content[8:]))
	if version := content[6]; version > 1 {
		start, length = 12, int(binary.LittleEndian.Uint32(content[8:]))
	}
	if length > len(content)-start {
		return "", nil, errCutOff
	}
	return string(content[start:][:length]), content[start+length:], nil
}

func (a *array) readShape(header string) error {
	const maxAxes = 64 // as in NumPy
	shape := shapePattern.FindStringSubmatch(header)
	if shape == nil || strings.Count(shape[1], ",") > maxAxes {
		return errors.New("its header has no shape")
	}
	values := 1
	for _, text := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		length, err := strconv.Atoi(text)
		if length == 0 {
			return errors.New("it is empty")
		}
		if err != nil || length > len(a.data)/a.size/values {
			return errCutOff
		}
		a.shape = append(a.shape, length)
		values *= length
	}
	if a.shape == nil {
		return errors.New("it is one value, not a column")
	}
	a.rows, a.width = a.shape[0], values/a.shape[0]
	return nil
}

// offsets returns where each value of the first row lies, with the last axis varying fastest,
// and the step between rows.
func (a *array) offsets() (offsets []int, step int) {
	offsets = make([]int, a.width)
	for k := range offsets {
		offsets[k] = k
		if !a.fortran {
			continue
		}
		position := 0
		for axis, rest := len(a.shape)-1, k; axis > 0; axis-- {
			position = position*a.shape[axis] + rest%a.shape[axis]
			rest /= a.shape[axis]
		}
		offsets[k] = position * a.rows
	}
	if a.fortran {
		return offsets, 1
	}
	return offsets, a.width
}

// decode returns the values of the rows [from, to), row by row.
func (a *array) decode(from, to int) *results.Column {
	c := &results.Column{}
	c.Type = a.columnType()
	c.Grow((to - from) * a.width)
	offsets, step := a.offsets()
	for row := from; row < to; row++ {
		for _, offset := range offsets {
			raw := a.data[(row*step+offset)*a.size:][:a.size]
			switch c.Type {
			case results.Text:
				c.Append(a.text(raw))
			case results.Float:
				c.AppendFloat(a.float(a.bits(raw)))
			default:
				c.Null, c.Ints = append(c.Null, false), append(c.Ints, a.whole(a.bits(raw)))
			}
		}
	}
	return c
}

func (a *array) columnType() results.Type {
	switch {
	case a.kind == 'U' || a.kind == 'S' || a.kind == 'u' && a.keepDigits:
		return results.Text
	case a.kind == 'b':
		return results.Bool
	case a.kind == 'f' || a.kind == 'u' && a.size == 8:
		return results.Float
	}
	return results.Int
}

func (a *array) bits(raw []byte) uint64 {
	switch a.size {
	case 1:
		return uint64(raw[0])
	case 2:
		return uint64(a.order.Uint16(raw))
	case 4:
		return uint64(a.order.Uint32(raw))
	}
	return a.order.Uint64(raw)
}

func (a *array) whole(bits uint64) int64 {
	if a.kind != 'i' {
		return int64(bits)
	}
	spare := 64 - 8*a.size
	return int64(bits<<spare) >> spare // The shifts extend the sign.
}

func (a *array) float(bits uint64) float64 {
	switch {
	case a.kind == 'u':
		return float64(bits)
	case a.size == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case a.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// text reads digits, or else bytes or UTF-32, either of which is padded with zeros.
func (a *array) text(raw []byte) string {
	if a.kind == 'u' {
		return strconv.FormatUint(a.bits(raw), 10)
	}
	if a.kind == 'S' {
		return strings.ToValidUTF8(strings.TrimRight(string(raw), "\x00"), "\ufffd")
	}
	letters := make([]rune, len(raw)/4)
	for i := range letters {
		letters[i] = rune(a.order.Uint32(raw[4*i:]))
	}
	return strings.TrimRight(string(letters), "\x00")
}
