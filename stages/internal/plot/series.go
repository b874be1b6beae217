package plot

import (
	"errors"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/query"
)

// Line joins points in order of x.
var Line = registry.DefineReader(about("line",
	"Lines of one or more columns against another, in bands from error, or from low and high. "+
		"With over, each is a mean, by default in a band of one standard deviation.",
	"from: flow, x: t, y: [train_loss, test_loss]"),
	seriesParams{figureParams: figureDefaults},
	func(job *registry.Job, p *seriesParams) (*results.Table, error) { return nil, p.draw(job, false) })

// Scatter marks a point for each row.
var Scatter = registry.DefineReader(about("scatter",
	"A point for each row, with a bar from error, or from low and high. "+
		"With over, each is a mean, by default with a bar of one standard deviation.",
	"from: flow, x: train_loss, y: test_loss"),
	seriesParams{figureParams: figureDefaults},
	func(job *registry.Job, p *seriesParams) (*results.Table, error) { return nil, p.draw(job, true) })

type seriesParams struct {
	figureParams
	X     registry.Either[string, string] `param:"x,required" doc:"The column along the bottom. There may be several if y holds names."`
	Y     []string                        `param:"y,required" doc:"The columns to draw. Or one column of names, each of which gets a row: the values and their bars then lie along x."`
	Color string                          `param:"color" doc:"Give each value of this column a colour."`
	Over  []string                        `param:"over" doc:"The keys to average across."`
	Sort  string                          `param:"sort" doc:"Order the names on an axis by this column or expression, the largest first. Default: as they come."`
	intervalParams
	referenceParams
	Diagonal bool `param:"diagonal" doc:"Draw the line y = x, and give both axes the same range."`
}

func (p *seriesParams) draw(job *registry.Job, marker bool) error {
	f, err := p.Read(job)
	if err != nil {
		return err
	}
	figure, noFigure := p.newFigure()
	c := &chart{seriesParams: p, figure: figure, marker: marker}
	panels, noPanels := p.panels(f, figure.names)
	err = errors.Join(noFigure, c.findColumns(f), noPanels)
	if err != nil || job.Rehearsal {
		return err
	}
	places, _ := c.directions()
	for row := range f.Len() {
		if gap := f.Lacking(c.place, row); gap != "" {
			return registry.Faultf(places.param,
				"%s: in from, add a table that has it, or leave them out with where: %s != nil", gap, places.columns[0])
		}
	}
	c.placeRows()
	if err := c.fill(panels); err != nil {
		return err
	}
	return figure.save(job)
}

func (c *chart) findColumns(f *query.Frame) error {
	if len(c.Y) == 1 {
		y, err := f.Find("y", c.Y[0])
		c.sideways = err == nil && y.Type == results.Text
	}
	places, values := c.directions()
	if len(places.columns) != 1 {
		return registry.Faultf("x", "give one column, unless y is a column of names")
	}
	var noPlace, noValues, noColor, noKeys, noSort, noIntervals error
	c.place, noPlace = f.Find(places.param, places.columns[0])
	c.values, noValues = f.Numbers(values.param, values.columns...)
	c.color, noColor = optional(f, "color", c.Color)
	c.keys, noKeys = f.KeysBesides(c.Over)
	c.sort, noSort = formula(f, "sort", c.Sort)
	c.intervals, noIntervals = c.findIntervals(f, len(values.columns))
	if err := errors.Join(noPlace, noValues, noColor, noKeys, noSort, noIntervals); err != nil {
		return err
	}
	return c.checkAxes()
}

// checkAxes refuses what needs numbers on an axis of names, and the reverse.
func (c *chart) checkAxes() error {
	places, _ := c.directions()
	named := c.place.Type == results.Text
	switch {
	case named && len(places.lines) > 0:
		return registry.Faultf(places.param+"_line", "%s holds names, not numbers", places.columns[0])
	case named && c.Diagonal:
		return registry.Faultf("diagonal", "%s holds names, not numbers", places.columns[0])
	case !named && c.sort != nil:
		return registry.Faultf("sort", "it orders names, and neither x nor y is a column of text")
	case c.Diagonal && c.LogX != c.LogY:
		return registry.Faultf("diagonal", "it needs the same scale on both axes: set both log_x and log_y, or neither")
	}
	return c.checkLines(c.LogX, c.LogY)
}
