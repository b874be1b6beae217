package plot

import (
	"errors"
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/query"
)

// intervalParams name the bars of a scatter, or the bands of a line.
type intervalParams struct {
	Error []string `param:"error" doc:"How far the bar or band reaches to each side: a column, or an expression such as 1.96 * std. A list follows the order of the columns drawn, and may be shorter."`
	Low   []string `param:"low" doc:"The lower end of the bar or band, in place of error, and written like it."`
	High  []string `param:"high" doc:"The upper end."`
}

// An interval holds the columns behind the bars of one column of values. Each may be nil.
type interval struct{ radius, low, high *results.Column }

// findIntervals returns an interval for each of so many columns of values.
func (p *intervalParams) findIntervals(f *query.Frame, count int) ([]interval, error) {
	radii, noRadii := formulas(f, "error", p.Error, count)
	lows, noLows := formulas(f, "low", p.Low, count)
	highs, noHighs := formulas(f, "high", p.High, count)
	if err := errors.Join(noRadii, noLows, noHighs); err != nil {
		return nil, err
	}
	intervals := make([]interval, count)
	for i := range intervals {
		intervals[i] = interval{radii[i], lows[i], highs[i]}
		if err := intervals[i].check(f.Len()); err != nil {
			return nil, err
		}
	}
	return intervals, nil
}

func (v interval) check(rows int) error {
	if v.radius != nil && (v.low != nil || v.high != nil) {
		return registry.Faultf("error", "give either error, or low and high")
	}
	for row := range rows {
		if v.radius != nil && v.radius.Number(row) < 0 {
			return registry.Faultf("error", "it is negative in row %d: %s", row, v.radius.Short(row))
		}
		if v.low != nil && v.high != nil && v.low.Number(row) > v.high.Number(row) {
			return registry.Faultf("low", "it is above high in row %d: %s > %s",
				row, v.low.Short(row), v.high.Short(row))
		}
	}
	return nil
}

// ends returns the interval of a point, whose rows have the given mean and deviation. An end that the scale
// cannot show is infinite, so that it runs to the edge of the panel.
func (v interval) ends(rows []int, mean, deviation float64, log bool) (low, high float64) {
	switch {
	case v.radius != nil:
		radius := meanOr(0, v.radius, rows)
		low, high = mean-radius, mean+radius
	case v.low != nil || v.high != nil:
		low, high = meanOr(mean, v.low, rows), meanOr(mean, v.high, rows)
	default:
		low, high = mean-deviation, mean+deviation
		if log && low > 0 { // A deviation just under its mean would stretch the axis over many decades.
			low = max(low, mean/10)
		}
	}
	return offScale(low, log), offScale(high, log)
}

// meanOr averages a column over some rows, and gives the fallback if it is absent or NULL there.
func meanOr(fallback float64, c *results.Column, rows []int) float64 {
	if c == nil {
		return fallback
	}
	mean, _ := average(rows, c.Number)
	if math.IsNaN(mean) {
		return fallback
	}
	return mean
}

func offScale(x float64, log bool) float64 {
	switch {
	case drawable(x, log):
		return x
	case x > 1:
		return math.Inf(1)
	}
	return math.Inf(-1)
}

// formulas returns count columns, of which the texts give the first.
func formulas(f *query.Frame, param string, texts []string, count int) (columns []*results.Column, err error) {
	if len(texts) > count {
		return nil, registry.Faultf(param, "it has %d entries, but the columns drawn are %d", len(texts), count)
	}
	columns = make([]*results.Column, count)
	for i, text := range texts {
		columns[i], err = formula(f, param, text)
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// formula returns the numbers of a column or an expression, or nil if the text is empty.
func formula(f *query.Frame, param, text string) (*results.Column, error) {
	c, err := optional(f, param, text)
	if err != nil {
		c, err = f.Evaluate(text)
	}
	if err != nil {
		return nil, registry.Faultf(param, "%v", err)
	}
	if c != nil && c.Type == results.Text {
		return nil, registry.Faultf(param, "%s holds text, not numbers", text)
	}
	return c, nil
}
