package oracle

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Training is a solver's settings. Batches take consecutive rows, wrapping round.
type Training struct {
	Problem
	Start       []float64
	Checkpoints []float64
	// Stride is the rate of a descent, or the interval of a stochastic flow. It is zero for a plain flow.
	Stride    float64
	BatchSize int // zero for all rows
	// Tolerance is the relative error of a flow's step. It is zero for a descent.
	Tolerance             float64
	Momentum, WeightDecay float64
	// Cosine lowers a descent's rate to zero, along half a cosine.
	Cosine bool
	// DiagonalOnly leaves out the rest of the kernel, for samples too large to afford it.
	DiagonalOnly bool
	// Budget is the most steps that a flow may try.
	Budget int
}

// A Stretch is a part of a path that keeps one batch and passes no checkpoint.
type Stretch struct {
	End     float64
	Batch   []int     // positions among the rows
	Weights []float64 // at its end
	// Energy is ∫‖∇L‖² dt for the batch's mean loss L, which is the mean of the loss path kernel over the batch.
	Energy float64
	// Kernel is the loss path kernel K(z_i, z_j) = ∫⟨∇ℓ(w, z_i), ∇ℓ(w, z_j)⟩ dt on the watched rows.
	// It holds the diagonal, and then the entries below it, row by row.
	Kernel []float64
}

// ErrBudget says that a flow is too stiff for the oracle.
var ErrBudget = errors.New("the oracle ran out of steps")

// Train follows the path on some rows, and integrates the kernel on the watched ones.
func (t Training) Train(rows, watched []Row) (path []Stretch, err error) {
	ends := t.stretchEnds()
	now := 0.0
	w := t.Start
	velocity := make([]float64, len(w))
	for k, end := range ends {
		positions, batch := t.batch(rows, k)
		var change []float64
		if t.Tolerance == 0 {
			change = t.step(t.rate(k, len(ends)), w, velocity, batch, watched)
		} else {
			change, err = t.flow(w, end-now, batch, watched)
		}
		if err != nil {
			return nil, err
		}
		moved, energy, kernel := t.split(change)
		w = sum(w, 1, moved)
		path = append(path, Stretch{End: end, Batch: positions, Weights: w, Energy: energy[0], Kernel: kernel})
		now = end
	}
	return path, nil
}

// stretchEnds lists the end of each stride, or of a plain flow its checkpoints.
func (t Training) stretchEnds() (ends []float64) {
	if t.Stride == 0 {
		return t.Checkpoints
	}
	strides := int(math.Round(slices.Max(t.Checkpoints) / t.Stride))
	for k := range strides {
		ends = append(ends, float64(k+1)*t.Stride)
	}
	return ends
}

// batch returns the rows of stretch k.
func (t Training) batch(rows []Row, k int) (positions []int, batch []Row) {
	for i := range cmp.Or(t.BatchSize, len(rows)) {
		position := (k*t.BatchSize + i) % len(rows)
		positions = append(positions, position)
		batch = append(batch, rows[position])
	}
	return positions, batch
}

// split takes apart a vector that is laid out as rates returns it. The energy is one number.
func (t Training) split(vector []float64) (weights, energy, kernel []float64) {
	p := len(t.Start)
	return vector[:p], vector[p : p+1], vector[p+1:]
}

// rates returns how fast the weights, the energy and the kernel change under gradient flow, in one vector.
func (t Training) rates(w []float64, batch, watched []Row) []float64 {
	rates := t.MeanGradient(w, batch)
	floats.Scale(-1, rates)
	rates = append(rates, floats.Dot(rates, rates))
	gradients := t.Gradients(w, watched)
	for _, gradient := range gradients {
		rates = append(rates, floats.Dot(gradient, gradient))
	}
	if t.DiagonalOnly {
		return rates
	}
	for i, gradient := range gradients {
		for _, other := range gradients[:i] {
			rates = append(rates, floats.Dot(gradient, other))
		}
	}
	return rates
}

func (t Training) rate(step, steps int) float64 {
	if t.Cosine {
		return t.Stride * (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2
	}
	return t.Stride
}

// step returns what one step of PyTorch's SGD changes.
// Its integrals are the trapezoid rule, with both ends on its batch.
func (t Training) step(rate float64, w, velocity []float64, batch, watched []Row) []float64 {
	floats.Scale(t.Momentum, velocity)
	floats.Add(velocity, sum(t.MeanGradient(w, batch), t.WeightDecay, w))
	next := sum(w, -rate, velocity)
	change := sum(t.rates(w, batch, watched), 1, t.rates(next, batch, watched))
	floats.Scale(rate/2, change)
	floats.ScaleTo(change[:len(w)], -rate, velocity)
	return change
}

// flow returns what gradient flow changes in some time. Each step of the classical
// Runge–Kutta method is also taken in two halves, and is shortened until both ways agree.
func (t *Training) flow(start []float64, duration float64, batch, watched []Row) ([]float64, error) {
	weights := func(change []float64) []float64 { return sum(start, 1, change[:len(start)]) }
	field := func(change []float64) []float64 { return t.rates(weights(change), batch, watched) }
	change := make([]float64, len(t.rates(start, batch, watched)))
	for now, h := 0.0, duration/2; now < duration; t.Budget-- {
		h = min(h, duration-now)
		if t.Budget <= 0 || now+h == now {
			return nil, ErrBudget
		}
		whole := rungeKutta(field, change, h)
		halves := rungeKutta(field, rungeKutta(field, change, h/2), h/2)
		miss := t.difference(whole, halves) / t.Tolerance

		// At one unstable length both ways blow up alike. The loss shows that: it must fall by the energy.
		before, after := t.MeanLoss(weights(change), batch), t.MeanLoss(weights(halves), batch)
		_, energyBefore, _ := t.split(change)
		_, energy, _ := t.split(halves)
		unaccounted := math.Abs(before - after - (energy[0] - energyBefore[0]))
		allowed := blowUp*t.Tolerance*energy[0] + lossRounding*before + math.SmallestNonzeroFloat64
		miss = max(miss, unaccounted/allowed)

		if !(miss <= 1) || t.leaps(weights(change), weights(halves), slices.Concat(batch, watched)) {
			h /= 2
			continue
		}
		now += h
		change = halves
		h *= min(2, 0.9*math.Pow(miss, -1./5)) // A step's error grows as h⁵.
	}
	return change, nil
}

const (
	// blowUp is how many times the tolerance the loss may stray from the energy. An unstable step strays far more.
	blowUp = 1e3
	// lossRounding is the share of a loss that rounding may account for.
	lossRounding = 1e-12
)

// difference is the largest relative one in the weights, the energy and the kernel.
func (t Training) difference(a, b []float64) float64 {
	weightsA, energyA, kernelA := t.split(a)
	weightsB, energyB, kernelB := t.split(b)
	return max(relative(weightsA, weightsB), relative(energyA, energyB), relative(kernelA, kernelB))
}

// leaps reports whether some unit would cross the bend of its activation at once, with no step to see it.
func (t Training) leaps(from, to []float64, rows []Row) bool {
	for _, row := range rows {
		before, after := t.Forward(from, row.X).Units, t.Forward(to, row.X).Units
		for unit := range before {
			if !(math.Abs(math.Asinh(before[unit])-math.Asinh(after[unit])) < 0.5) {
				return true
			}
		}
	}
	return false
}

func rungeKutta(field func([]float64) []float64, y []float64, h float64) []float64 {
	k1 := field(y)
	k2 := field(sum(y, h/2, k1))
	k3 := field(sum(y, h/2, k2))
	k4 := field(sum(y, h, k3))
	return sum(y, h/6, sum(sum(k1, 1, k4), 2, sum(k2, 1, k3)))
}

// sum returns a + scale·b.
func sum(a []float64, scale float64, b []float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(a)), a, scale, b)
}

// relative returns ‖a − b‖/‖b‖, or zero if they are equal.
func relative(a, b []float64) float64 {
	if floats.Equal(a, b) {
		return 0
	}
	return floats.Distance(a, b, 2) / floats.Norm(b, 2)
}
