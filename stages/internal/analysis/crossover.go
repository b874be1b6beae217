package analysis

import (
	"errors"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/statistic"
)

// Crossover finds where a curve passes a level.
var Crossover = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "crossover",
	Doc: "The x at which y first crosses a level as x rises, interpolated linearly. " +
		"It gives crossover, which is NULL if there is none, and direction, which is up or down, " +
		"or else says on which side y stays: above or below, or NULL if it never leaves the level.",
	Example: "from: flow, over: [t], x: t, y: train_loss, level: 0.5",
}, crossoverParams{Level: 1}, findCrossovers)

type crossoverParams struct {
	reduceParams
	X     string  `param:"x,required" doc:"The column that rises."`
	Y     string  `param:"y,required" doc:"The column that crosses."`
	Level float64 `param:"level" doc:"The value of y to cross."`
}

type crossoverRow struct {
	Crossover float64 `column:"crossover"`
	Direction *string `column:"direction"`
}

func findCrossovers(job *registry.Job, p *crossoverParams) (*results.Table, error) {
	g, err := p.group(job)
	if err != nil {
		return nil, err
	}
	xs, noX := g.Numbers("x", p.X)
	ys, noY := g.Numbers("y", p.Y)
	if err := errors.Join(noX, noY); err != nil {
		return nil, err
	}
	found := make([]crossoverRow, len(g.groups))
	for i, group := range g.groups {
		rows := withoutNulls(group, xs[0], ys[0])
		x := numbers(xs[0], rows)
		order := statistic.Order(x)
		x = statistic.Arranged(x, order)
		if len(slices.Compact(x)) < len(x) {
			return nil, registry.Faultf("over",
				"a group has several rows for one %s: summarize them first, or take their key out of over", p.X)
		}
		found[i] = cross(x, func(i int) float64 { return ys[0].Number(rows[order[i]]) - p.Level })
	}
	return g.result(results.Rows("", found)), nil
}

// cross finds the first change of sign in excess. Touching the level is not crossing it.
func cross(x []float64, excess func(i int) float64) crossoverRow {
	last := -1 // the latest point that is off the level
	for i := range x {
		switch {
		case excess(i) == 0:
		case last >= 0 && (excess(i) > 0) != (excess(last) > 0):
			share := 1 / (1 - excess(last+1)/excess(last)) // In this form, one of them may be infinite.
			return crossoverRow{x[last] + share*(x[last+1]-x[last]), side(excess(i), "up", "down")}
		default:
			last = i
		}
	}
	if last < 0 {
		return crossoverRow{Crossover: null}
	}
	return crossoverRow{null, side(excess(last), "above", "below")}
}

func side(excess float64, positive, negative string) *string {
	if excess > 0 {
		return &positive
	}
	return &negative
}
