package plot

import (
	"errors"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/statistic"
	"github.com/boundlab/boundlab/stages/plot/internal/picture"
	"github.com/boundlab/boundlab/stages/plot/internal/tex"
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

// A chart is the columns that the parameters name. It draws values against places. The places lie along x,
// unless the chart is sideways, which gives each name a row.
type chart struct {
	*seriesParams
	figure           *figure
	marker, sideways bool

	place, color, sort *results.Column
	values             []*results.Column
	intervals          []interval        // one for each column of values
	keys               []*results.Column // they tell one point's rows from another's

	places []float64  // of each row
	named  []tex.Text // the names of the places 0, 1, …, or nil if the places are numbers
}

// A direction is one of the figure's axes, and what the parameters say about it.
type direction struct {
	axis    *axis
	param   string
	columns []string
	lines   []float64
	log     bool
}

// directions returns that of the places, and that of the values.
func (c *chart) directions() (places, values direction) {
	x := direction{&c.figure.x, "x", c.X.List, c.XLine, c.LogX}
	if c.X.One != nil {
		x.columns = []string{*c.X.One}
	}
	y := direction{&c.figure.y, "y", c.Y, c.YLine, c.LogY}
	if c.sideways {
		return y, x
	}
	return x, y
}

func (p *seriesParams) draw(job *registry.Job, marker bool) error {
	f, err := p.ReadWithin(job.Reserve)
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

// placeRows gives each row its place. Names take the places 0, 1, ….
func (c *chart) placeRows() {
	c.places = make([]float64, c.place.Len())
	if c.place.Type != results.Text {
		for row := range c.places {
			c.places[row] = c.place.Number(row)
		}
		return
	}
	named := c.figure.names.levels(c.place, byValue(c.place, c.place.Len()), maxTickName)
	if c.sort != nil {
		named = largestFirst(named, c.sort)
	}
	if c.sideways { // The first name is at the top.
		slices.Reverse(named)
	}
	for place, l := range named {
		for _, row := range l.rows {
			c.places[row] = float64(place)
		}
		c.named = append(c.named, l.label)
	}
}

// fill gives the figure its panels, its axes and what explains its colours.
func (c *chart) fill(panels []level) error {
	colors, paint, err := c.shades()
	if err != nil {
		return err
	}
	byColor := splitter(colors, len(c.places))
	var all []series
	for _, l := range panels {
		own, err := c.allSeries(byColor(l.rows), paint)
		if err != nil {
			return err
		}
		layers := []layer{grid{}, references{c.referenceParams, c.Diagonal}}
		if c.marker {
			layers = append(layers, markers(own))
		} else {
			for _, s := range own {
				layers = append(layers, s)
			}
		}
		c.figure.panels = append(c.figure.panels, panel{l.label, layers})
		all = append(all, own...)
	}
	return c.setAxes(extents(all))
}

func (c *chart) setAxes(placed, valued extent) error {
	if placed == noExtent {
		return errNothing
	}
	places, values := c.directions()
	placed, valued = placed.with(places.lines...), valued.with(values.lines...)
	if c.Diagonal {
		placed = placed.with(valued.low, valued.high)
		valued = placed
		c.figure.square = true
	}
	values.axis.cover(valued, values.log)
	if c.named == nil {
		places.axis.cover(placed, places.log)
	} else {
		places.axis.name(c.named, true)
	}
	if len(values.columns) == 1 {
		values.axis.labelByDefault(c.figure.names.column(values.columns[0]))
	}
	if !c.sideways { // Names up the side speak for themselves.
		places.axis.labelByDefault(c.figure.names.column(places.columns[0]))
	}
	return nil
}

// shades cuts the rows by colour, and gives the figure its legend. A scatter's many numbers go on a colour bar.
func (c *chart) shades() (colors []level, paint func(shade int) color.NRGBA, err error) {
	_, values := c.directions()
	names, groups := c.figure.names, byValue(c.color, len(c.places))
	if c.marker && len(c.values) == 1 && len(groups) > maxEntries && c.color.Type.Numeric() {
		c.figure.bar, colors = barOver(c.color)
		c.figure.bar.label = names.column(c.Color)
		return colors, c.figure.bar.shade, names.applyList(values.columns, nil, false)
	}
	colors = names.levels(c.color, groups, maxName)
	if err := names.applyList(values.columns, colors, c.color != nil); err != nil {
		return nil, nil, err
	}
	if c.color != nil {
		c.figure.legend = legend{colorEntries(names.column(c.Color), colors, c.marker)}
	}
	if len(c.values) > 1 {
		var forms []entry
		for form, column := range values.columns {
			forms = append(forms, entry{names.column(column), new(c.lookOf(form, picture.Ink))})
		}
		c.figure.legend = append(c.figure.legend, forms)
	}
	return colors, func(shade int) color.NRGBA { return colorOf(shade, len(colors)) }, nil
}

// lookOf is how a column of values is drawn in a shade. If no column picks the colours, the forms take them.
func (c *chart) lookOf(form int, shade color.NRGBA) look {
	if c.color == nil {
		shade = colorOf(form, len(c.values))
	}
	return look{shade, form, c.marker}
}

// allSeries returns a panel's series, given its rows of each colour.
func (c *chart) allSeries(shades [][]int, paint func(shade int) color.NRGBA) (all []series, err error) {
	for shade, rows := range shades {
		if len(rows) == 0 {
			continue
		}
		points, err := c.points(rows)
		if err != nil {
			return nil, err
		}
		for form := range c.values {
			all = append(all, c.series(points, c.lookOf(form, paint(shade))))
		}
	}
	if c.marker && c.named != nil {
		const mostApart, perMark = 5, 3 * markerRadius
		sharing := min(dodge(all, len(c.named)), mostApart)
		c.figure.marksHeight = max(c.figure.marksHeight, vg.Length(sharing)*perMark)
	}
	return all, nil
}

// points groups one series' rows into those of each point.
func (c *chart) points(rows []int) ([][]int, error) {
	points := slices.AppendSeq(make([][]int, 0, len(rows)), slices.Chunk(rows, 1))
	if len(c.Over) > 0 {
		keys := c.keys
		if c.place.Key || c.named != nil {
			keys = append(slices.Clip(keys), c.place)
		}
		points = groupRows(rows, keys)
	}
	if c.marker {
		return points, nil
	}
	points = slices.DeleteFunc(points, func(point []int) bool { return math.IsNaN(c.places[point[0]]) })
	places := make([]float64, len(points))
	for i, point := range points {
		places[i] = c.places[point[0]]
	}
	points = statistic.Arranged(points, statistic.Order(places))
	for i := 1; i < len(points); i++ {
		before, row := points[i-1][0], points[i][0]
		if c.places[before] == c.places[row] {
			return nil, severalRows(c.keys, before, row, "color, panel")
		}
	}
	return points, nil
}

// crowd is the number of markers above which they are drawn small.
const crowd = 5000

// series makes the marks of the column of values that the look's form numbers.
func (c *chart) series(points [][]int, style look) series {
	s := series{look: style, sideways: c.sideways, marks: make([]mark, 0, len(points))}
	s.crowded = len(c.Over) == 0 && len(c.places) > crowd || len(points) > crowd
	places, values := c.directions()
	logPlaces := places.log && c.named == nil
	for _, rows := range points {
		place, _ := average(rows, func(row int) float64 { return c.places[row] })
		value, deviation := average(rows, c.values[style.form].Number)
		if !drawable(place, logPlaces) || !drawable(value, values.log) || !drawable(deviation, false) {
			continue
		}
		low, high := c.intervals[style.form].ends(rows, value, deviation, values.log)
		s.marks = append(s.marks, mark{place, value, low, high})
	}
	return s
}
