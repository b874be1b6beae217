// Package bound holds the stages that estimate how well a run generalizes.
package bound

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/solver"
)

// onRun is the parameter of every bound on a trained network.
type onRun struct {
	Run registry.Input[*solver.Run] `param:"run,required" doc:"The solver whose training is bounded."`
}

func (p *onRun) facts() solver.Facts { return solver.FactsOf(p.Run) }

// onMLP is a bound with no other parameter, which needs an mlp.
type onMLP struct{ onRun }

func (p *onMLP) Check() error { return p.facts().RequireMLP() }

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
