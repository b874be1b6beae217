package bound

import (
	"github.com/boundlab/boundlab/stages/internal/numeric/pacbayes"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// This file goes between a blueprint's arrays, which have a row for each output, and the layers of package pacbayes.

// denseLayers returns the network at its initial weights, with each layer's scale folded into them.
func denseLayers(b model.Blueprint) (layers []pacbayes.Layer) {
	network := b.Float64()
	weights := network.Weights(nil, network.Start())
	for k, l := range b.Chain.Layers {
		matrix := linalg.Shape(weights[l.Offset:], l.Outputs, l.Inputs).T().Clone().Data
		linalg.Scale(matrix, matrix, l.Scale)
		if l.Bias {
			biases := weights[l.Offset+len(matrix):][:l.Outputs]
			matrix = append(matrix, biases...)
		}
		start := linalg.Shape(matrix, len(matrix)/l.Outputs, l.Outputs)
		layers = append(layers, pacbayes.Layer{Inputs: l.Inputs, Start: start, Activations: b.Activations[k]})
	}
	return layers
}

// posteriorFile encodes a posterior and its prior in float64, which is how they were certified.
func posteriorFile(b model.Blueprint, posterior pacbayes.Posterior) []byte {
	byOffset := map[int]nn.Tensor{}
	offset := 0
	for _, tensor := range b.Tensors {
		byOffset[offset] = tensor
		offset += tensor.Size()
	}
	var (
		file   model.Blueprint
		values []float64
	)
	add := func(offset int, suffix string, rows linalg.Matrix[float64]) {
		tensor := byOffset[offset]
		file.Tensors = append(file.Tensors, nn.Tensor{Name: tensor.Name + suffix, Shape: tensor.Shape})
		values = append(values, rows.T().Clone().Data...)
	}
	for k, g := range posterior {
		l := b.Chain.Layers[k]
		suffixes := []string{".mean", ".std", ".prior_mean", ".prior_std"}
		for i, matrix := range []linalg.Matrix[float64]{g.Mean, g.Deviation, g.Start, g.PriorDeviations()} {
			add(l.Offset, suffixes[i], matrix.Band(0, l.Inputs))
			if l.Bias {
				add(l.Offset+l.Inputs*l.Outputs, suffixes[i], matrix.Band(l.Inputs, l.Inputs+1))
			}
		}
	}
	return file.Safetensors(values, true)
}
