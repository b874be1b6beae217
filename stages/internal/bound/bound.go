// Package bound holds the stages that say how well a run generalizes.
// Each is one file that starts with its declaration. Start at spectralnorm.go, and then at define.
package bound

import (
	"cmp"
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/solver"
)

// onRun is the parameter of every bound on a trained network.
type onRun struct {
	Run registry.Input[*solver.Run] `param:"run,required" doc:"The solver whose training is bounded."`
}

// assume refuses a run for a reason that About.Asks cannot state, such as its loss. A bound may override it.
func (*onRun) assume(solver.Facts) error { return nil }

func (p *onRun) base() *onRun { return p }

// runParams is what define needs of a bound's parameters. They get it by embedding onRun.
type runParams interface {
	base() *onRun
	assume(solver.Facts) error
}

// define declares a bound on a network's run. What it asks and assumes is checked twice:
// against the spec before anything runs, and against the run itself.
func define[P, Row any, Pointer interface {
	*P
	runParams
}](about registry.About, defaults P, compute func(*registry.Job, *P, *solver.Training) ([]Row, error)) *registry.Kind {
	about.Section = registry.Bounds
	fits := func(p Pointer, f solver.Facts) error {
		return cmp.Or(f.Require(about.Asks...), p.assume(f), requireFreshRows(f.Data.Rows, f.Data.Pool))
	}
	kind := registry.Define(about, defaults, func(job *registry.Job, p *P) ([]Row, error) {
		t, err := solver.Open(job, Pointer(p).base().Run)
		if err != nil {
			return nil, err
		}
		if err := fits(p, t.Facts()); err != nil {
			return nil, err
		}
		return compute(job, p, t)
	})
	kind.Check = func(params any) error {
		p := params.(Pointer)
		return fits(p, solver.FactsOf(p.base().Run))
	}
	return kind
}

// requireFreshRows refuses n rows that were drawn from a smaller pool. A pool of zero is not known yet.
func requireFreshRows(n, pool int) error {
	if pool == 0 || n <= pool {
		return nil
	}
	return registry.Faultf("run", "its %d rows are drawn from only %d, and a bound would count each repeat as a new row: "+
		"lower the sample's n to %[2]d or less", n, pool)
}

func requireLipschitz(f solver.Facts) error {
	if _, bounded := f.Loss.Lipschitz(); !bounded {
		return f.Refuse("has the %s loss, whose slope has no bound", nn.Squared)
	}
	return nil
}

type boundRow struct {
	Bound *float64 `column:"bound" doc:"The bound, or NULL where there is none."`
}

type timedRow struct {
	solver.Time
	boundRow
}

// overTime makes a row for each checkpoint, counted from 0.
func overTime(t *solver.Training, bound func(checkpoint int, time float64) float64) (rows []timedRow) {
	for checkpoint, time := range t.Schedule.Checkpoints {
		rows = append(rows, timedRow{solver.Time{T: time}, boundRow{new(bound(checkpoint, time))}})
	}
	return rows
}

// ofWeights makes a row for each checkpoint from its weights, which are in the order of t.Tensors.
// anatomyOf finds the matrices among them, with their scales. The bound is NULL for a run that diverged.
func ofWeights(job *registry.Job, t *solver.Training, bound func(weights []float64) float64) []timedRow {
	if !t.HasWeights() {
		return noBound(t)
	}
	bounds := make([]float64, len(t.Schedule.Checkpoints))
	job.For(len(bounds), func(checkpoint int) {
		bounds[checkpoint] = bound(t.Weights(checkpoint + 1)) // Weights(0) is the start, which has no row.
	})
	return overTime(t, func(checkpoint int, _ float64) float64 { return bounds[checkpoint] })
}

// noBound is NULL at every checkpoint.
func noBound(t *solver.Training) []timedRow {
	return overTime(t, func(int, float64) float64 { return math.NaN() })
}

// finite turns an infinity, such as the logarithm of an array of zeros, into the NaN that is NULL.
func finite(x float64) float64 {
	if math.IsInf(x, 0) {
		return math.NaN()
	}
	return x
}
