// Package gp is a Gaussian process on values and gradients that needs no settings. Start at Fit.
//
// The rows are scaled, and become a sample. A prior is a kernel with its parameters: it bends the inputs and the
// values, and gives a posterior and its loss. Tuning minimizes that loss for a few kernels, one of them in a rotated
// frame, and each becomes a member of a blend.
// docs/mathematics.md has the formulas, and package rkhs the kernels, Gram matrices and solvers.
package gp

import (
	"errors"
	"slices"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

type (
	matrix  = linalg.Matrix[float64]
	scratch = linalg.Scratch[float64]
)

// Options say how to fit.
type Options struct {
	CheckGradients bool
	// Tuned is the most numbers that tuning takes, at a few hundred factorizations of them.
	// Factored is the most that the fit factors. Any more go through the matrix-free solver.
	Tuned, Factored int
}

// Defaults take seconds and a few hundred megabytes at most, before the matrix-free solver's part.
var Defaults = Options{CheckGradients: true, Tuned: 1000, Factored: 3000}

// Bytes estimates the memory that a fit takes, for so many rows and inputs, and so many numbers observed in all.
func (o Options) Bytes(rows, inputs, numbers int) int64 {
	const matrices, vectors = 10, 30 // a factor for each kernel and room for its inverse; the sample in all its forms
	factored := min(numbers, o.Factored)
	bytes := linalg.Bytes[float64](matrices*factored*factored + vectors*rows*(1+inputs))
	if numbers > factored {
		bytes += rkhs.DeflatedBytes(rows)
	}
	return bytes
}

// A Process is a fitted model.
type Process struct {
	Scaling
	blend
	par    linalg.Parallel
	sample *sample
	places []int // of each given row in the sample
	// described is the best member whose parameters belong to the inputs, and not to a frame.
	described *member
	part      []int // the sample's rows that the members' posteriors have
}

// leastSites is two to fit a line to, and one to leave out.
const leastSites = 3

var errFewRows = errors.New("a fit and its error bars need at least three training rows with different inputs")

// Fit fits the rows of targets, each a value and perhaps a gradient, at the rows of x.
// A derivative that is NaN was not observed. The error may be Contradictions.
func Fit(par linalg.Parallel, x, targets matrix, options Options) (*Process, error) {
	p := &Process{par: par}
	if err := p.prepare(x, targets, options.CheckGradients); err != nil {
		return nil, err
	}
	forTuning, _ := p.sample.part(options.Tuned)
	members, err := tune(par, forTuning, p.sample.hasWholeGradients())
	if err != nil {
		return nil, err
	}
	factored, rows := p.sample.part(options.Factored)
	if factored != forTuning {
		members, err = refit(par, members, factored)
		if err != nil {
			return nil, err
		}
	}
	isRotated := func(m *member) bool { return m.frame != nil }
	p.described = best(slices.DeleteFunc(slices.Clone(members), isRotated))
	if factored != p.sample { // Iterating costs too much to do for every kernel.
		members = []*member{best(members)}
		if err := members[0].extend(par, p.sample, rows); err != nil {
			return nil, err
		}
	}
	p.blend = newBlend(members)
	p.part = rows
	return p, nil
}

// refit fits the members' priors to a larger sample.
func refit(par linalg.Parallel, members []*member, s *sample) (refitted []*member, err error) {
	for _, m := range members {
		larger, err := newMember(par, m.prior, m.frame, s)
		if err != nil {
			return nil, err
		}
		larger.roughGain = m.roughGain
		refitted = append(refitted, larger)
	}
	return refitted, nil
}

// prepare makes the scaling and the sample.
func (p *Process) prepare(x, targets matrix, checkGradients bool) (err error) {
	p.Scaling, err = newScaling(x, targets)
	if err != nil {
		return err
	}
	if err := p.resample(x, targets); err != nil {
		return err
	}
	if checkGradients && p.sample.hasDerivatives() {
		if err := check(p.par, p.sample, p.Scaling); err != nil {
			return err
		}
	}
	inert := p.sample.inertInputs()
	if len(inert) == len(p.Columns) {
		return errors.New("every derivative is zero, and yet the target varies: leave a cell empty if it was not computed")
	}
	if inert != nil {
		p.drop(inert)
		err = p.resample(x, targets)
	}
	p.sample.forgetZeroColumns()
	return err
}

// resample makes the sample, by the scaling as it is now.
func (p *Process) resample(x, targets matrix) error {
	p.sample, p.places = newSample(p.par, p.inputs(x), p.targets(targets))
	if slices.Max(p.sample.sites)+1 < leastSites {
		return errFewRows
	}
	return nil
}
