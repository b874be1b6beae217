package convnet

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// classify applies ReLU, the mean over pixels, the linear layer and the loss, and starts the way back.
func (p *pass[T]) classify(fit nn.Fit) {
	var memory linalg.Scratch[T]
	defer memory.Release()
	last, n := len(p.maps)-1, p.batch.Len()
	s, top := p.maps[last], &p.values[last]
	area := float64(s.side * s.side)
	weights := linalg.Shape(p.state[p.classifier:], p.Outputs, s.channels)
	features, slopes := memory.Matrix(n, s.channels), memory.Matrix(n, p.Outputs)
	if p.sum != nil {
		p.allocate(&p.signals[last], last)
	}
	p.each(func(scratch *linalg.Scratch[T], image int) {
		rectified, total, outputs := scratch.Vector(s.size()), make(sums, 2*s.channels), scratch.Vector(p.Outputs)
		linalg.Rectify(rectified, top.Row(image))
		accumulate(scratch, total, s, rectified, rectified)
		for c := range s.channels {
			features.Row(image)[c] = T(total[c] / area)
		}
		for k := range outputs {
			outputs[k] = T(linalg.Dot(weights.Row(k), features.Row(image))) + p.state[p.classifier+len(weights.Data)+k]
		}
		nn.Apply(p.loss, p.batch.Slice(image, image+1), linalg.Shape(outputs, 1, p.Outputs), slopes.Band(image, image+1), fit.From(image))
		if p.sum == nil {
			return
		}
		carried := scratch.Zeros(s.channels)
		for k, slope := range slopes.Row(image) {
			linalg.Axpy(carried, weights.Row(k), slope)
		}
		row, signal := perChannel(scratch, s, func(c int) float64 { return float64(carried[c]) / area }), target(&p.signals[last], image, true)
		for at := 0; at < len(signal); at += len(row) {
			linalg.AddWherePositive(signal[at:][:len(row)], row, rectified[at:])
		}
	})
	if p.sum != nil {
		gradient := memory.Matrix(p.Outputs, s.channels)
		linalg.Gemm(nil, 1, slopes.T(), features, 0, gradient)
		p.deposit(p.classifier, gradient.Data)
		p.deposit(p.classifier+len(gradient.Data), addRows(slopes))
	}
}
