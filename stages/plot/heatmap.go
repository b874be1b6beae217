package plot

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Heatmap colours a grid.
var Heatmap = registry.DefineReader(about("heatmap",
	"A cell for each pair of values of x and y, coloured by a third column. The cells are of equal size, however the values are spaced.",
	"from: machine.influence, where: split == \"test\", x: train_row, y: row, color: influence, level: 0"),
	heatmapParams{}, drawHeatmap)

type heatmapParams struct {
	figureParams
	X        string   `param:"x,required" doc:"The column along the bottom."`
	Y        string   `param:"y,required" doc:"The column up the side."`
	Color    string   `param:"color,required" doc:"The column of values."`
	Over     []string `param:"over" doc:"The keys to average across."`
	LogColor bool     `param:"log_color" doc:"Colour by the logarithm."`
	Level    *float64 `param:"level" doc:"Centre the colours on this value, and draw the border between the cells on either side of it."`
}

// maxCells is the most cells along a side. Beyond it, neighbours are averaged.
const maxCells = 150

// A side is the cell of each row along one axis, and the cells' names.
type side struct {
	cells []int
	names []string
	merge int
}

func newSide(c *results.Column) (s side) {
	found := levels(c, c.Len())
	s.cells, s.merge = numbered(found, c.Len()), max(1, (len(found)+maxCells-1)/maxCells)
	for i := 0; i < len(found); i += s.merge {
		s.names = append(s.names, found[i].label)
	}
	return s
}

func drawHeatmap(job *registry.Job, p *heatmapParams) (*results.Table, error) {
	f, err := p.ReadWithin(job.Reserve)
	if err != nil {
		return nil, err
	}
	x, noX := f.Find("x", p.X)
	y, noY := f.Find("y", p.Y)
	values, noValues := f.Numbers("color", p.Color)
	keys, noKeys := f.KeysBesides(p.Over)
	panels, noPanels := p.panels(f)
	if p.LogColor && p.Level != nil && *p.Level <= 0 {
		return nil, registry.Faultf("level", "it must be positive with log_color")
	}
	if err := errors.Join(noX, noY, noValues, noKeys, noPanels); err != nil || job.Rehearsal {
		return nil, err
	}
	across, up, figure := newSide(x), newSide(y), p.newFigure()
	bar := &colorBar{name: p.Color, log: p.LogColor, level: p.Level, low: math.Inf(1), high: math.Inf(-1)}
	for _, panel := range panels {
		sums, counts := linalg.New[float64](len(up.names), len(across.names)), linalg.New[float64](len(up.names), len(across.names))
		for _, rows := range groupRows(panel.rows, []*results.Column{x, y}) {
			for _, row := range rows[1:] {
				if len(p.Over) == 0 || slices.ContainsFunc(keys, func(key *results.Column) bool { return key.Compare(rows[0], row) != 0 }) {
					return nil, severalRows(keys, rows[0], row, "panel")
				}
			}
			if mean, _ := average(rows, values[0].Number); drawable(mean, p.LogColor) {
				at := up.cells[rows[0]]/up.merge*sums.Cols + across.cells[rows[0]]/across.merge
				sums.Data[at], counts.Data[at] = sums.Data[at]+mean, counts.Data[at]+1
			}
		}
		for at, count := range counts.Data {
			if sums.Data[at] /= count; count > 0 {
				bar.low, bar.high = min(bar.low, sums.Data[at]), max(bar.high, sums.Data[at])
			}
		}
		drawn := newPanel(panel.label, cmp.Or(p.XLabel, p.X), cmp.Or(p.YLabel, p.Y))
		drawn.X.Tick.Marker, drawn.Y.Tick.Marker = namedTicks(across.names, 8), namedTicks(up.names, 10)
		drawn.Add(cells{sums, bar})
		figure.panels = append(figure.panels, drawn)
	}
	if figure.key = bar; bar.low > bar.high {
		return nil, errNothing
	}
	return figure.save(job)
}

type cells struct {
	values linalg.Matrix[float64] // NaN where there is none
	bar    *colorBar
}

func (g cells) DataRange() (left, right, bottom, top float64) {
	return -0.5, float64(g.values.Cols) - 0.5, -0.5, float64(g.values.Rows) - 0.5
}

func (g cells) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	corner := func(i, j int) vg.Point { return vg.Point{X: toX(float64(j) - 0.5), Y: toY(float64(i) - 0.5)} }
	var borders [][]vg.Point
	for at, value := range g.values.Data {
		i, j := at/g.values.Cols, at%g.values.Cols
		if math.IsNaN(value) { // crossed out, since white is a colour of the scale
			c.StrokeLines(draw.LineStyle{Color: grey, Width: 0.5}, []vg.Point{corner(i, j), corner(i+1, j+1)}, []vg.Point{corner(i+1, j), corner(i, j+1)})
			continue
		}
		fill(c, g.bar.color(value), corner(i, j), corner(i+1, j+1))
		if i > 0 && g.bar.separates(value, g.values.Row(i - 1)[j]) {
			borders = append(borders, []vg.Point{corner(i, j), corner(i, j+1)})
		}
		if j > 0 && g.bar.separates(value, g.values.Row(i)[j-1]) {
			borders = append(borders, []vg.Point{corner(i, j), corner(i+1, j)})
		}
	}
	c.StrokeLines(draw.LineStyle{Color: ink, Width: 1.5}, borders...)
}
