// Package bound holds the stages that estimate how well a run generalizes.
package bound

import (
	"cmp"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/solver"
)

// onRun is the parameter of every bound on a trained network.
type onRun struct {
	Run registry.Input[*solver.Run] `param:"run,required" doc:"The solver whose training is bounded."`
}

func (p *onRun) facts() solver.Facts { return solver.FactsOf(p.Run) }

// Check refuses a sample that is known to be larger than its source.
func (p *onRun) Check() error { return requireFreshRows(p.facts().Data.Rows, p.facts().Data.Pool) }

// open loads the run, and makes the same check on its data.
func (p *onRun) open(job *registry.Job) (*solver.Training, error) {
	t, err := solver.Open(job, p.Run)
	if err != nil {
		return nil, err
	}
	return t, requireFreshRows(t.Train.Len(), t.Pool)
}

// requireFreshRows refuses n rows that were drawn from a smaller pool. A pool of zero is not known yet.
func requireFreshRows(n, pool int) error {
	if pool == 0 || n <= pool {
		return nil
	}
	return registry.Faultf("run", "its %d rows are drawn from only %d, and a bound would count each repeat as a new row: "+
		"lower the sample's n to %[2]d or less", n, pool)
}

// onMLP is a bound with no other parameter, which needs an mlp.
type onMLP struct{ onRun }

func (p *onMLP) Check() error { return cmp.Or(p.onRun.Check(), p.facts().RequireMLP()) }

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

func requireLipschitz(f solver.Facts) error {
	if _, bounded := f.Loss.Lipschitz(); !bounded {
		return f.Refuse("has the %s loss, whose slope has no bound", nn.Squared)
	}
	return nil
}

func requireTwoClasses(f solver.Facts, classes int, known bool) error {
	switch {
	case !known || classes == 2:
		return nil
	case classes == 0:
		return f.Refuse("predicts numbers, and this bound is for two classes")
	}
	return f.Refuse("has %d classes, and this bound is for two", classes)
}
