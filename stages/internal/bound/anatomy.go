package bound

import (
	"cmp"

	"github.com/boundlab/boundlab/stages/internal/numeric/measure"
	"github.com/boundlab/boundlab/stages/model"
)

// anatomyOf finds a network's arrays of weights and its batch norms by their PyTorch names.
func anatomyOf(b model.Blueprint) (a measure.Anatomy) {
	spans := map[string]measure.Span{}
	offset := 0
	for _, tensor := range b.Tensors {
		span := measure.Span{From: offset, To: offset + tensor.Size()}
		spans[tensor.Name] = span
		offset = span.To
		if tensor.IsMatrix() {
			array := measure.Array{Span: span, Outputs: tensor.Shape[0], Scale: cmp.Or(tensor.Scale, 1)}
			a.Arrays = append(a.Arrays, array)
		}
	}
	for _, norm := range b.BatchNorms {
		if norm.After == "" {
			a.Unfoldable = true
			continue
		}
		a.Folds = append(a.Folds, measure.Fold{
			Weight: spans[norm.After+".weight"], Bias: spans[norm.After+".bias"],
			Gamma: spans[norm.Name+".weight"], Beta: spans[norm.Name+".bias"],
			Mean: spans[norm.Name+".running_mean"], Variance: spans[norm.Name+".running_var"],
			Epsilon: norm.Epsilon,
		})
	}
	return a
}
