package model

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/stages/numeric/nn"
)

var small = Blueprint{Tensors: []nn.Tensor{{Name: "w", Shape: []int{2, 2}}, {Name: "b", Shape: []int{1}}}}

func TestSafetensors(t *testing.T) {
	weights := []float64{1, -2, 3.5, 0, 7}
	content := small.Safetensors(weights, true)
	tensors, err := readSafetensors(content)
	if got, _ := Arrange(tensors, small.Tensors); err != nil || !slices.Equal(got, weights) {
		t.Fatalf("got %v, %v", got, err)
	}
	for length := range content {
		if _, err := readSafetensors(content[:length]); err == nil {
			t.Fatalf("read a file cut to %d bytes", length)
		}
	}
	if _, err := readSafetensors([]byte(strings.Replace(string(content), "[2,2]", "[9,9]", 1))); err == nil {
		t.Error("read a header that claims more than the file holds")
	}
	for message, wanted := range map[string][]nn.Tensor{
		"extra: b": small.Tensors[:1],
		"missing: u, v; extra: b; misshapen: w ([2 2], where this model on this data needs [4])": {
			{Name: "u"}, {Name: "v"}, {Name: "w", Shape: []int{4}},
		},
	} {
		if _, err := Arrange(tensors, wanted); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestCountersMasksAndTiedWeights(t *testing.T) {
	b := Blueprint{Tensors: []nn.Tensor{
		{Name: "head", Shape: []int{2}, Aliases: []string{"embedding"}},
		{Name: "mask", Shape: []int{1}, Fixed: true},
		{Name: "batches", Fixed: true, Whole: true},
	}}
	weights := []float64{0.5, -2, math.Inf(-1), 1 << 40}
	tensors, err := readSafetensors(b.Safetensors(weights, false))
	if err != nil || len(tensors) != 4 {
		t.Fatalf("got %v, %v", tensors, err)
	}
	delete(tensors, "head")
	if got, err := Arrange(tensors, b.Tensors); !slices.Equal(got, weights) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzSafetensors(f *testing.F) {
	f.Add(small.Safetensors(make([]float64, 5), false))
	f.Fuzz(func(t *testing.T, content []byte) {
		tensors, _ := readSafetensors(content)
		for _, tensor := range tensors {
			if len(tensor.Values) != nn.Entries(tensor.Shape) {
				t.Fatalf("%d values for the shape %v", len(tensor.Values), tensor.Shape)
			}
		}
	})
}
