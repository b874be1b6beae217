package plot

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Heatmap colours a grid.
var Heatmap = registry.DefineReader(about("heatmap",
	"A cell for each pair of values of x and y, coloured by a third column. "+
		"The cells are of equal size, however the values are spaced.",
	`from: machine.influence, where: split == "test", x: train_row, y: row, color: influence, level: 0`),
	heatmapParams{figureParams: figureDefaults},
	func(job *registry.Job, p *heatmapParams) (*results.Table, error) { return nil, p.draw(job) })

type heatmapParams struct {
	figureParams
	X        string   `param:"x,required" doc:"The column along the bottom."`
	Y        string   `param:"y,required" doc:"The column up the side."`
	Color    string   `param:"color,required" doc:"The column of values."`
	Over     []string `param:"over" doc:"The keys to average across."`
	LogColor bool     `param:"log_color" doc:"Colour by the logarithm."`
	Level    *float64 `param:"level" doc:"Centre the colours on this value, and draw the border between the cells on either side of it."`
}

// Check implements registry.Checker.
func (p *heatmapParams) Check() error {
	if p.LogColor && p.Level != nil && *p.Level <= 0 {
		return registry.Faultf("level", "it must be positive with log_color")
	}
	return nil
}

// maxCells is the most cells along a side. Beyond it, neighbours are averaged.
const maxCells = 150

// A side numbers the values of one column, and merges so many neighbours into a cell.
type side struct {
	values       []int // of each row
	merge, cells int
}

// newSide also names the axis' places.
func newSide(c *results.Column, a *axis, n *names) side {
	found := n.levels(c, byValue(c, c.Len()), maxTickName)
	merge := max(1, (len(found)+maxCells-1)/maxCells)
	var labels []tex.Text
	for i := 0; i < len(found); i += merge {
		labels = append(labels, found[i].label)
	}
	a.name(labels, c.Type == results.Text)
	return side{numbered(found, c.Len()), merge, len(labels)}
}

func (s side) cell(row int) int { return s.values[row] / s.merge }

// A heatmap is the columns that the parameters name.
type heatmap struct {
	*heatmapParams
	x, y, values *results.Column
	keys         []*results.Column // they tell one point's rows from another's
	across, up   side
}

func (p *heatmapParams) draw(job *registry.Job) error {
	f, err := p.Read(job)
	if err != nil {
		return err
	}
	figure, noFigure := p.newFigure()
	x, noX := f.Find("x", p.X)
	y, noY := f.Find("y", p.Y)
	values, noValues := f.Numbers("color", p.Color)
	keys, noKeys := f.KeysBesides(p.Over)
	panels, noPanels := p.panels(f, figure.names)
	noNames := figure.names.applyList([]string{p.Color}, nil, false)
	err = errors.Join(noFigure, noX, noY, noValues, noKeys, noPanels, noNames)
	if err != nil || job.Rehearsal {
		return err
	}
	h := heatmap{heatmapParams: p, x: x, y: y, values: values[0], keys: keys}
	h.across = newSide(x, &figure.x, figure.names)
	h.up = newSide(y, &figure.y, figure.names)
	figure.x.labelByDefault(figure.names.column(p.X))
	figure.y.labelByDefault(figure.names.column(p.Y))
	figure.bar = &colorBar{axis: axis{label: figure.names.column(p.Color)}, level: p.Level}
	shown := noExtent
	for _, l := range panels {
		means, err := h.means(l.rows)
		if err != nil {
			return err
		}
		shown = shown.with(slices.DeleteFunc(slices.Clone(means.Data), math.IsNaN)...)
		figure.panels = append(figure.panels, panel{l.label, []layer{cells{means, figure.bar}}})
	}
	if shown == noExtent {
		return errNothing
	}
	figure.bar.span(shown, p.LogColor)
	return figure.save(job)
}

// means returns the value of each cell of a panel, or NaN where it has none.
func (h *heatmap) means(rows []int) (linalg.Matrix[float64], error) {
	sums := linalg.New[float64](h.up.cells, h.across.cells)
	counts := make([]float64, len(sums.Data))
	for _, point := range groupRows(rows, []*results.Column{h.x, h.y}) {
		first := point[0]
		for _, row := range point[1:] {
			differs := func(key *results.Column) bool { return key.Compare(first, row) != 0 }
			if len(h.Over) == 0 || slices.ContainsFunc(h.keys, differs) {
				return sums, severalRows(h.keys, first, row, "panel")
			}
		}
		if mean, _ := average(point, h.values.Number); drawable(mean, h.LogColor) {
			at := h.up.cell(first)*sums.Cols + h.across.cell(first)
			sums.Data[at] += mean
			counts[at]++
		}
	}
	for at, count := range counts {
		sums.Data[at] /= count
	}
	return sums, nil
}

type cells struct {
	values linalg.Matrix[float64] // NaN where there is none
	bar    *colorBar
}

func (g cells) draw(v view) {
	corner := func(i, j int) vg.Point { return v.at(float64(j)-0.5, float64(i)-0.5) }
	size := corner(1, 1).Sub(corner(0, 0))
	right, up := vg.Point{X: size.X}, vg.Point{Y: size.Y}
	filled := tile(size)
	crossed := append(picture.Through(vg.Point{}, size), picture.Through(right, up)...)
	var borders [][]vg.Point
	for at, value := range g.values.Data {
		i, j := at/g.values.Cols, at%g.values.Cols
		from := corner(i, j)
		if math.IsNaN(value) { // It is crossed out, since white is a colour of the scale.
			v.Draw(picture.Pen{Color: grey, Width: gridPen.Width}, crossed, from)
			continue
		}
		v.Draw(picture.Pen{Color: g.bar.color(value)}, filled, from)
		if i > 0 && g.bar.separates(value, g.values.Row(i - 1)[j]) {
			borders = append(borders, []vg.Point{from, from.Add(right)})
		}
		if j > 0 && g.bar.separates(value, g.values.Row(i)[j-1]) {
			borders = append(borders, []vg.Point{from, from.Add(up)})
		}
	}
	// A border must not hide small cells.
	pen := picture.Pen{Color: picture.Ink, Width: min(lineWidth, size.X/4, size.Y/4)}
	for _, border := range borders {
		v.Line(pen, border...)
	}
}
