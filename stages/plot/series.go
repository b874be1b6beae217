package plot

import (
	"cmp"
	"errors"
	"image/color"
	"math"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/statistic"
	"github.com/boundlab/boundlab/stages/query"
)

// Line joins points in order of x.
var Line = registry.DefineReader(about("line",
	"Lines of one or more columns against another. With over, each is a mean, in a band of one standard deviation.",
	"from: flow, x: t, y: [train_loss, test_loss]"),
	seriesParams{}, func(job *registry.Job, p *seriesParams) (*results.Table, error) { return p.draw(job, false) })

// Scatter marks a point for each row.
var Scatter = registry.DefineReader(about("scatter",
	"A point for each row. With over, each is a mean, with a bar of one standard deviation.",
	"from: flow, x: train_loss, y: test_loss"),
	seriesParams{}, func(job *registry.Job, p *seriesParams) (*results.Table, error) { return p.draw(job, true) })

type seriesParams struct {
	figureParams
	X     string   `param:"x,required" doc:"The column along the bottom."`
	Y     []string `param:"y,required" doc:"The columns to draw."`
	Color string   `param:"color" doc:"Give each value of this column a colour."`
	Over  []string `param:"over" doc:"The keys to average across."`
}

// A chart is the columns that the parameters name.
type chart struct {
	*seriesParams
	x, color *results.Column
	ys, keys []*results.Column // keys tell one point's rows from another's
	xs       []float64
	marker   bool
}

func (p *seriesParams) draw(job *registry.Job, marker bool) (*results.Table, error) {
	f, err := p.ReadWithin(job.Reserve)
	if err != nil {
		return nil, err
	}
	c, faults := chart{seriesParams: p, marker: marker}, make([]error, 5)
	c.x, faults[0] = f.Find("x", p.X)
	c.ys, faults[1] = f.Numbers("y", p.Y...)
	c.color, faults[2] = optional(f, "color", p.Color)
	c.keys, faults[3] = f.KeysBesides(p.Over)
	var panels []level
	panels, faults[4] = p.panels(f)
	if err := errors.Join(faults...); err != nil || job.Rehearsal {
		return nil, err
	}
	for row := range f.Len() {
		if gap := f.Lacking(c.x, row); gap != "" {
			return nil, registry.Faultf("x", "%s: in from, add a table that has it, or leave them out with where: %s != nil",
				gap, p.X)
		}
	}
	return c.render(job, f, panels)
}

func (c chart) render(job *registry.Job, f *query.Frame, panels []level) (*results.Table, error) {
	figure, names := c.newFigure(), c.placeX()
	colors, paint := c.shades(figure, f.Len())
	yLabel := c.YLabel
	if len(c.Y) == 1 {
		yLabel = cmp.Or(yLabel, c.Y[0])
	}
	byColor := splitter(colors, f.Len())
	for _, panel := range panels {
		p := newPanel(panel.label, cmp.Or(c.XLabel, c.X), yLabel)
		p.Add(grid{})
		if names != nil {
			p.X.Tick.Marker = namedTicks(names, 8)
		}
		for shade, rows := range byColor(panel.rows) {
			if len(rows) == 0 {
				continue
			}
			points, err := c.points(rows)
			if err != nil {
				return nil, err
			}
			for form, y := range c.ys {
				style := look{paint(shade), form, c.marker}
				if c.color == nil {
					style.color = colorOf(form, len(c.ys))
				}
				p.Add(c.series(points, y, style))
			}
		}
		figure.panels = append(figure.panels, p)
	}
	if err := figure.shareAxes(c.LogX && names == nil, c.LogY); err != nil {
		return nil, err
	}
	return figure.save(job)
}

// shades cuts the rows by colour, and gives the figure its key. A scatter's many numbers go on a colour bar.
func (c chart) shades(figure *figure, rows int) (colors []level, paint func(shade int) color.NRGBA) {
	groups := byValue(c.color, rows)
	if c.marker && len(c.ys) == 1 && len(groups) > maxEntries && c.color.Type.Numeric() {
		bar := barOver(c.Color, c.color)
		figure.key = bar
		return bar.levels(c.color), bar.shade
	}
	colors = labelled(c.color, groups)
	if legend := newLegend(c.Color, colors, c.Y, c.marker); legend != nil {
		figure.key = legend
	}
	return colors, func(shade int) color.NRGBA { return colorOf(shade, len(colors)) }
}

// placeX gives each row its x. Text takes the positions 0, 1, …, whose names it returns.
func (c *chart) placeX() (names []string) {
	c.xs = make([]float64, c.x.Len())
	if c.x.Type != results.Text {
		for row := range c.xs {
			c.xs[row] = c.x.Number(row)
		}
		return nil
	}
	for position, l := range levels(c.x, c.x.Len()) {
		for _, row := range l.rows {
			c.xs[row] = float64(position)
		}
		names = append(names, l.label)
	}
	return names
}

// points groups one series' rows into those of each point.
func (c chart) points(rows []int) ([][]int, error) {
	points := slices.AppendSeq(make([][]int, 0, len(rows)), slices.Chunk(rows, 1))
	if len(c.Over) > 0 {
		keys := c.keys
		if c.x.Key {
			keys = append(slices.Clip(keys), c.x)
		}
		points = groupRows(rows, keys)
	}
	if c.marker {
		return points, nil
	}
	points = slices.DeleteFunc(points, func(point []int) bool { return math.IsNaN(c.xs[point[0]]) })
	xs := make([]float64, len(points))
	for i, point := range points {
		xs[i] = c.xs[point[0]]
	}
	points = statistic.Arranged(points, statistic.Order(xs))
	for i := 1; i < len(points); i++ {
		if a, b := points[i-1][0], points[i][0]; c.xs[a] == c.xs[b] {
			return nil, severalRows(c.keys, a, b, "color, panel")
		}
	}
	return points, nil
}

func (c chart) series(points [][]int, column *results.Column, style look) series {
	s := series{look: style, marks: make([]mark, 0, len(points)), crowded: len(c.Over) == 0 && len(c.xs) > 5000 || len(points) > 5000}
	for _, rows := range points {
		x, _ := average(rows, func(row int) float64 { return c.xs[row] })
		y, deviation := average(rows, column.Number)
		if !drawable(x, c.LogX && c.x.Type != results.Text) || !drawable(y, c.LogY) || !drawable(deviation, false) {
			continue
		}
		low := y - deviation
		if c.LogY {
			low = max(low, y/10)
		}
		s.marks = append(s.marks, mark{x, y, low, y + deviation})
	}
	return s
}
