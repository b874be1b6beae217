package pacbayes

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// The search works in float32.
type (
	matrix = linalg.Matrix[float32]
	memory = linalg.Scratch[float32]
)

// A descent trains a posterior on its own bound, by Adam, from the prior at some points of the grid.
type descent struct {
	Search
	inputs *features
	points []float64 // where each layer's prior starts
	noise  []float32 // from Search.noisePool

	layers []*learner
	loss   surrogate
}

const (
	// The rates fall to zero as this power of the share of the steps that is left.
	decayPower = 1.5
	// After this share of the steps, each prior stays at its nearest point of the grid.
	settleAfter = 0.75
	// The penalty changes slowly, so it is worked out every so many steps.
	penaltySteps = 10
	// The error falls less than in proportion to the surrogate, so the KL weighs so much more.
	penaltyFactor = 1.1
)

// run starts from the prior each time.
func (d *descent) run(par linalg.Parallel, rng *rand.Rand, steps int, progress func(share float64)) Posterior {
	d.layers = nil
	d.loss = surrogate{}
	for k, l := range d.Network {
		d.layers = append(d.layers, newLearner(l, d.inputsOf(k), d.points[k]))
	}
	var (
		order   []int
		penalty float64
		scratch memory
	)
	n, batches := d.Rows.Len(), d.batches()
	guessing := guessingError(d.Rows)
	for step := range steps {
		if step%batches == 0 {
			order = rng.Perm(batches)
		}
		batch := order[step%batches]
		from, to := batch*n/batches, (batch+1)*n/batches
		done := float64(step) / float64(steps)
		p := newPace(step, math.Pow(1-done, decayPower))

		outputs := d.forward(par, &scratch, rng, from, to)
		delta := scratch.Matrix(outputs.Rows, outputs.Cols)
		d.loss.apply(outputs, d.Rows.Targets[from:to], delta, p)
		if step%penaltySteps == 0 {
			penalty = d.penalty() * warmUp(done, d.loss.meanError/guessing)
			progress(done)
		}
		for k := len(d.layers) - 1; k >= 0; k-- {
			delta = d.layers[k].backward(par, &scratch, delta, float32(penalty), k > 0)
			d.layers[k].step(p, done < settleAfter)
		}
		scratch.Release()
	}
	var posterior Posterior
	for _, l := range d.layers {
		posterior = append(posterior, l.gaussian())
	}
	return posterior
}

func (d *descent) inputsOf(layer int) encoding {
	if layer == 0 {
		return d.inputs.encoding
	}
	return plainEncoding(d.Network[layer].Start.Rows)
}

// forward returns one draw of the outputs for some rows.
func (d *descent) forward(par linalg.Parallel, scratch *memory, rng *rand.Rand, from, to int) matrix {
	x, squares := d.inputs.x.Band(from, to), d.inputs.squares.Band(from, to)
	for k, l := range d.layers {
		if k > 0 {
			squares = scratch.Matrix(x.Rows, x.Cols)
			linalg.Mul(squares.Data, x.Data, x.Data)
		}
		noise := d.noise[rng.IntN(len(d.noise)/2):]
		x = l.forward(par, scratch, x, squares, noise)
	}
	return x
}

// penalty is the weight of the KL beside the surrogate loss. It is the bound's slope in the KL over its slope in the
// error, taking the error to move in proportion to the loss.
func (d *descent) penalty() float64 {
	kl := 0.0
	for _, l := range d.layers {
		kl += l.kl()
	}
	n := float64(d.Rows.Len())
	// The error q and its bound p stay a fraction of a row from 0 and 1, where the slopes are infinite.
	q := min(max(d.loss.meanError, 0.5/n), 1-0.5/n)
	p := min(maurer(q, kl, len(d.layers), d.Rows.Len(), d.Delta), 1-0.25/n)
	errorPerNat := 1 / (n * math.Log(p*(1-q)/(q*(1-p))))
	return penaltyFactor * errorPerNat * max(d.loss.meanLoss, 0.5/n) / q
}

// warmUp is the share of the penalty to apply, given the error as a share of that of guessing. Guessing costs no KL,
// and is a local minimum of the bound. So the penalty starts from nothing, unless the error is already well below it.
func warmUp(done, relativeError float64) float64 {
	const (
		warmAfter      = 0.3        // this share of the steps
		headStart      = 0.001      // of the steps, so that the penalty is never zero
		stuck, escaped = 0.75, 0.25 // relative errors
	)
	inTime := (done + headStart) / warmAfter
	inError := (stuck - relativeError) / (stuck - escaped)
	return min(1, max(inTime*inTime, inError))
}

// guessingError is that of always giving the commonest class. It counts one error more, so that it is not zero.
func guessingError(rows data.Examples) float64 {
	counts := make([]int, rows.Classes)
	for _, class := range rows.Targets {
		counts[int(class)]++
	}
	return float64(rows.Len()-slices.Max(counts)+1) / float64(rows.Len())
}
