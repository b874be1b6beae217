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
)

type tensorHeader struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

var little = binary.LittleEndian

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

// readSafetensors decodes a file: the header's length, a JSON header, and the values.
func readSafetensors(content []byte) (StateDict, error) {
	if bytes.HasPrefix(content, []byte("PK\x03\x04")) {
		return nil, errors.New("it is a zip archive, as torch.save writes: " +
			"save the state_dict with safetensors.torch.save_file")
	}
	if len(content) < 8 || little.Uint64(content) > uint64(len(content)-8) {
		return nil, errors.New("it is cut off, or not a safetensors file")
	}
	end := 8 + int(little.Uint64(content))
	var headers map[string]json.RawMessage
	if err := json.Unmarshal(content[8:end], &headers); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	delete(headers, "__metadata__")
	tensors, body, claimed := StateDict{}, content[end:], 0
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		var h tensorHeader
		if err := json.Unmarshal(headers[name], &h); err != nil {
			return nil, fmt.Errorf("the header of %s is damaged: %w", name, err)
		}
		claimed += h.Offsets[1] - h.Offsets[0]
		if claimed > len(body) { // arrays that overlap could ask for any amount of memory
			return nil, fmt.Errorf("it is cut off: with %s, its header claims %d bytes of %d", name, claimed, len(body))
		}
		values, err := h.decode(body)
		if err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		tensors[name] = Array{Shape: h.Shape, Values: values}
	}
	return tensors, nil
}

func (h tensorHeader) decode(body []byte) ([]float64, error) {
	format, known := tensorTypes[h.Type]
	if !known {
		return nil, fmt.Errorf("has the type %q: save it as F64, F32, F16 or BF16", h.Type)
	}
	size, from, to := float64(format.size), h.Offsets[0], h.Offsets[1]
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
	headers, body := map[string]tensorHeader{}, []byte(nil)
	for _, tensor := range b.Tensors {
		values := weights[:tensor.Size()]
		weights = weights[tensor.Size():]
		for _, name := range tensor.Names() {
			h := tensorHeader{Shape: append([]int{}, tensor.Shape...), Offsets: [2]int{len(body)}}
			h.Type, body = appendValues(body, values, tensor.Whole, double)
			h.Offsets[1] = len(body)
			headers[name] = h
		}
	}
	header, _ := json.Marshal(headers) // it holds only text and whole numbers
	header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...)
	return slices.Concat(little.AppendUint64(nil, uint64(len(header))), header, body)
}

func appendValues(body []byte, values []float64, whole, double bool) (kind string, longer []byte) {
	kind, add := "F32", func(x float64) { body = little.AppendUint32(body, math.Float32bits(float32(x))) }
	if whole {
		kind, add = "I64", func(x float64) { body = little.AppendUint64(body, uint64(int64(x))) }
	} else if double {
		kind, add = "F64", func(x float64) { body = little.AppendUint64(body, math.Float64bits(x)) }
	}
	for _, x := range values {
		add(x)
	}
	return kind, body
}
