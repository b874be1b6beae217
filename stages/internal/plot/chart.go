package plot

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/statistic"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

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
		together := min(dodge(all, len(c.named)), mostApart)
		c.figure.marksHeight = max(c.figure.marksHeight, vg.Length(together)*perMark)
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
		s.marks = append(s.marks, mark{place, value, low, high, rows[0]})
	}
	return s
}
