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
	"strings"

	"github.com/x448/float16"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Tensor is a named array. In a Blueprint it has no values.
type Tensor struct {
	Name   string
	Shape  []int
	Values []float64
}

// Size counts the entries.
func (t Tensor) Size() int {
	size := 1
	for _, extent := range t.Shape {
		size *= extent
	}
	return size
}

type tensorHeader struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

var tensorTypes = map[string]struct {
	size int
	read func([]byte) float64
}{
	"F64": {8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }},
	"F32": {4, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }},
	"F16": {2, func(b []byte) float64 { return float64(float16.Frombits(binary.LittleEndian.Uint16(b)).Float32()) }},
	"BF16": {2, func(b []byte) float64 {
		return float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16))
	}},
}

// readSafetensors decodes a file: the header's length, a JSON header, and the values.
func readSafetensors(content []byte) (map[string]Tensor, error) {
	if len(content) < 8 || binary.LittleEndian.Uint64(content) > uint64(len(content)-8) {
		return nil, errors.New("it is cut off, or not a safetensors file")
	}
	end := 8 + int(binary.LittleEndian.Uint64(content))
	var headers map[string]json.RawMessage
	if err := json.Unmarshal(content[8:end], &headers); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	delete(headers, "__metadata__")
	tensors, body, claimed := map[string]Tensor{}, content[end:], 0
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		var h tensorHeader
		if err := json.Unmarshal(headers[name], &h); err != nil {
			return nil, fmt.Errorf("the header of %s is damaged: %w", name, err)
		}
		format, known := tensorTypes[h.Type]
		if !known {
			return nil, fmt.Errorf("%s has the type %q: save it as F64, F32, F16 or BF16", name, h.Type)
		}
		size, from, to := float64(format.size), h.Offsets[0], h.Offsets[1]
		for _, extent := range h.Shape {
			size *= float64(max(extent, 0))
		}
		if claimed += to - from; from < 0 || to <= from || to > len(body) || claimed > len(body) || size != float64(to-from) {
			return nil, fmt.Errorf("it is cut off, or its header is wrong: %s of shape %v is not at bytes %d to %d of %d", name, h.Shape, from, to, len(body))
		}
		tensor := Tensor{Name: name, Shape: h.Shape}
		for value := range slices.Chunk(body[from:to], format.size) {
			x := format.read(value)
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return nil, fmt.Errorf("%s holds %v", name, x)
			}
			tensor.Values = append(tensor.Values, x)
		}
		tensors[name] = tensor
	}
	return tensors, nil
}

// Safetensors encodes a list of the network's weights, in float64.
func (b Blueprint) Safetensors(weights []float64) []byte {
	headers, at := map[string]tensorHeader{}, 0
	for _, tensor := range b.Tensors {
		headers[tensor.Name] = tensorHeader{"F64", tensor.Shape, [2]int{at, at + 8*tensor.Size()}}
		at += 8 * tensor.Size()
	}
	header, _ := json.Marshal(headers)
	header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, linalg.Encode(weights))
}

// arrange lists a file's values in the order of the wanted tensors, which must be exactly the file's.
func arrange(given map[string]Tensor, wanted []Tensor) (weights []float64, err error) {
	var names []string
	for _, want := range wanted {
		got, ok := given[want.Name]
		if !ok {
			return nil, fmt.Errorf("the file has no %s: it holds %s", want.Name, strings.Join(slices.Sorted(maps.Keys(given)), ", "))
		}
		if !slices.Equal(got.Shape, want.Shape) {
			return nil, fmt.Errorf("%s has the shape %v, and this model on this data needs %v", want.Name, got.Shape, want.Shape)
		}
		weights, names = append(weights, got.Values...), append(names, want.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the file has %s, which this model does not", name)
		}
	}
	return weights, nil
}
