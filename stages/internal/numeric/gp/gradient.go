package gp

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// gradient returns the loss's gradient. Changes in K and in the targets change the loss by
// ½·Σ w∘dK + alpha·dtargets/amplitude, where w is K⁻¹ − meanShift·meanShiftᵀ − alpha·alphaᵀ/amplitude.
func (p *posterior) gradient(par linalg.Parallel) parameters {
	var memory scratch
	defer memory.Release()
	n := p.lower.Rows
	root, w := memory.Matrix(n, n), memory.Matrix(n, n)
	linalg.InvertLower(par, p.lower, root)
	linalg.LowerSquare(par, root, w)
	outer := memory.Matrix(2, n) // the two vectors whose squares w lacks
	linalg.Scale(outer.Row(0), p.alpha, 1/math.Sqrt(p.amplitude))
	copy(outer.Row(1), p.meanShift)
	linalg.Gemm(par, -1, outer.T(), outer, 1, w)

	_, gradient := p.penalty()
	byLogStretch := p.addNoises(gradient, w)
	p.addInputs(gradient, p.family.Sensitivity(par, p.design, w), byLogStretch)
	p.addValueWarp(gradient)
	return gradient
}

// addNoises adds the likelihood's derivatives in the log noises. It returns those in the log of each stretch,
// which is in a derivative's noise, in its target and in the Jacobian.
func (p *posterior) addNoises(gradient parameters, w matrix) (byLogStretch matrix) {
	byLogStretch = linalg.New[float64](p.stretch.Rows, p.stretch.Cols)
	noises, byNoise := p.noises(), gradient.logNoises()
	for q, o := range p.design.Observed {
		byLogNoise := w.Row(q)[q] * p.noise[q] / 2
		byNoise[o.Entry] += byLogNoise * (1 - p.floor/noises[o.Entry])
		if o.Entry > 0 {
			byLogStretch.Row(o.Point)[o.Entry-1] = 1 - p.alpha[q]*p.targets[q]/p.amplitude - 2*byLogNoise
		}
	}
	return byLogStretch
}

// addInputs applies the chain rule to the likelihood's derivatives in each point's coordinates and log stretches.
func (p *posterior) addInputs(gradient parameters, byCoordinate, byLogStretch matrix) {
	byLength, byWarp := gradient.logLengths(), gradient.warps()[1:]
	u, z := p.design.Points, p.sample.z
	for m, logLength := range p.logLengths() {
		length, bend := math.Exp(logLength), p.inputBend(m)
		for at := m; at < len(z.Data); at += z.Cols {
			ofBent, ofLogSlope := bend.rates(z.Data[at])
			byLength[m] -= byCoordinate.Data[at]*u.Data[at] + byLogStretch.Data[at]
			byWarp[m] += byCoordinate.Data[at]*ofBent/length + byLogStretch.Data[at]*ofLogSlope
		}
	}
}

// addValueWarp adds the likelihood's derivative in the values' warp, which is in the targets and the Jacobian.
func (p *posterior) addValueWarp(gradient parameters) {
	bend := p.valueBend()
	var ofLogSlope float64 // at the point's value, which comes before its derivatives
	for q, o := range p.design.Observed {
		ofTarget := p.targets[q] * ofLogSlope
		if o.Entry == 0 {
			ofTarget, ofLogSlope = bend.rates(p.sample.targets.Row(o.Point)[0])
		}
		gradient.warps()[0] += p.alpha[q]*ofTarget/p.amplitude - ofLogSlope
	}
}
