package model

import (
	"slices"
	"strings"
	"testing"
)

var small = Blueprint{Tensors: []Tensor{{Name: "w", Shape: []int{2, 2}}, {Name: "b", Shape: []int{1}}}}

func TestSafetensors(t *testing.T) {
	weights := []float64{1, -2, 3.5, 0, 7}
	content := small.Safetensors(weights)
	tensors, err := readSafetensors(content)
	if got, _ := arrange(tensors, small.Tensors); err != nil || !slices.Equal(got, weights) {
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
	for message, wanted := range map[string][]Tensor{
		"which this model does not": small.Tensors[:1], "needs [4]": {{Name: "w", Shape: []int{4}}}, "has no v": {{Name: "v"}},
	} {
		if _, err := arrange(tensors, wanted); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func FuzzSafetensors(f *testing.F) {
	f.Add(small.Safetensors(make([]float64, 5)))
	f.Fuzz(func(t *testing.T, content []byte) {
		tensors, _ := readSafetensors(content)
		for _, tensor := range tensors {
			if len(tensor.Values) != tensor.Size() {
				t.Fatalf("%d values for the shape %v", len(tensor.Values), tensor.Shape)
			}
		}
	})
}
