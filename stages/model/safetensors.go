package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A safetensors file is the length of its header, the header as JSON, and then the body: all the arrays' values.

// lengthBytes is the size of that length. The header is padded to a multiple of it, so that the values are aligned.
const lengthBytes = 8

// A tensorHeader is one entry of the header. Its offsets are a range of the body.
type tensorHeader struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

var little = binary.LittleEndian

// tensorTypes holds the bytes of one value, and how to read it, for each type that we take.
var tensorTypes = map[string]struct {
	size int
	read func([]byte) float64
}{
	"F64":  {8, func(b []byte) float64 { return math.Float64frombits(little.Uint64(b)) }},
	"F32":  {4, func(b []byte) float64 { return float64(math.Float32frombits(little.Uint32(b))) }},
	"F16":  {2, func(b []byte) float64 { return float64(float16.Frombits(little.Uint16(b)).Float32()) }},
	"BF16": {2, func(b []byte) float64 { return float64(math.Float32frombits(uint32(little.Uint16(b)) << 16)) }},
	"I64":  {8, func(b []byte) float64 { return float64(int64(little.Uint64(b))) }},
	"I32":  {4, func(b []byte) float64 { return float64(int32(little.Uint32(b))) }},
	"U8":   {1, func(b []byte) float64 { return float64(b[0]) }},
	"BOOL": {1, func(b []byte) float64 { return float64(b[0]) }},
}

func readSafetensors(content []byte) (StateDict, error) {
	headers, body, err := splitSafetensors(content)
	if err != nil {
		return nil, err
	}
	arrays := StateDict{}
	claimed := 0
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		var h tensorHeader
		if err := json.Unmarshal(headers[name], &h); err != nil {
			return nil, fmt.Errorf("the header of %s is damaged: %w", name, err)
		}
		claimed += h.Offsets[1] - h.Offsets[0]
		if claimed > len(body) { // Arrays that overlap could otherwise ask for any amount of memory.
			return nil, fmt.Errorf("it is cut off: with %s, its header claims %d bytes of %d", name, claimed, len(body))
		}
		values, err := h.decode(body)
		if err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		arrays[name] = Array{Shape: h.Shape, Values: values}
	}
	return arrays, nil
}

// splitSafetensors returns each array's header, and the body.
func splitSafetensors(content []byte) (headers map[string]json.RawMessage, body []byte, err error) {
	if bytes.HasPrefix(content, []byte("PK\x03\x04")) {
		return nil, nil, errors.New("it is a zip archive, as torch.save writes: " +
			"save the state_dict with safetensors.torch.save_file")
	}
	if len(content) < lengthBytes || little.Uint64(content) > uint64(len(content)-lengthBytes) {
		return nil, nil, errors.New("it is cut off, or not a safetensors file")
	}
	end := lengthBytes + int(little.Uint64(content))
	if err := json.Unmarshal(content[lengthBytes:end], &headers); err != nil {
		return nil, nil, fmt.Errorf("its header is damaged: %w", err)
	}
	delete(headers, "__metadata__")
	return headers, content[end:], nil
}

// decode reads the array's values. Its errors follow the array's name.
func (h tensorHeader) decode(body []byte) ([]float64, error) {
	format, known := tensorTypes[h.Type]
	if !known {
		return nil, fmt.Errorf("has the type %q: save it as F64, F32, F16 or BF16", h.Type)
	}
	from, to := h.Offsets[0], h.Offsets[1]
	size := float64(format.size) // A damaged shape could overflow an integer.
	for _, extent := range h.Shape {
		size *= float64(max(extent, 0))
	}
	if from < 0 || to < from || to > len(body) || size != float64(to-from) {
		return nil, fmt.Errorf("is cut off, or its header is wrong: the shape %v is not at bytes %d to %d of %d",
			h.Shape, from, to, len(body))
	}
	values := make([]float64, (to-from)/format.size)
	for i := range values {
		values[i] = format.read(body[from+i*format.size:])
		if math.IsNaN(values[i]) {
			return nil, errors.New("holds NaN")
		}
	}
	return values, nil
}

// Safetensors encodes a list of the network's weights as its whole state_dict, in float64 or else float32.
func (b Blueprint) Safetensors(weights []float64, double bool) []byte {
	headers := map[string]tensorHeader{}
	var body []byte
	for _, tensor := range b.Tensors {
		values := weights[:tensor.Size()]
		weights = weights[tensor.Size():]
		shape := append([]int{}, tensor.Shape...) // A scalar's must be [] in JSON, and not null.
		dtype, appendValue := encodingOf(tensor, double)
		for _, name := range tensor.Names() {
			from := len(body)
			for _, x := range values {
				body = appendValue(body, x)
			}
			headers[name] = tensorHeader{Type: dtype, Shape: shape, Offsets: [2]int{from, len(body)}}
		}
	}
	header, _ := json.Marshal(headers) // It holds only text and whole numbers.
	for len(header)%lengthBytes != 0 {
		header = append(header, ' ')
	}
	length := little.AppendUint64(nil, uint64(len(header)))
	return slices.Concat(length, header, body)
}

// encodingOf returns the type that a tensor is saved as, and how to write one of its values.
func encodingOf(tensor nn.Tensor, double bool) (dtype string, appendValue func(b []byte, x float64) []byte) {
	switch {
	case tensor.Whole:
		return "I64", func(b []byte, x float64) []byte { return little.AppendUint64(b, uint64(int64(x))) }
	case double:
		return "F64", func(b []byte, x float64) []byte { return little.AppendUint64(b, math.Float64bits(x)) }
	}
	return "F32", func(b []byte, x float64) []byte { return little.AppendUint32(b, math.Float32bits(float32(x))) }
}
