// Package plot holds the stages that draw tables, as PDF, SVG and PNG.
//
// A stage (series.go with chart.go, heatmap.go, histogram.go) turns rows into a figure: two axes, and panels with
// layers of marks. Start at figure.go. Then layout.go fits the figure to its size, and draw.go makes a picture of it,
// which writes the files.
package plot

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
	"github.com/boundlab/boundlab/stages/query"
)

// figureParams are what all plots have in common.
type figureParams struct {
	query.Params
	Panel    string     `param:"panel" doc:"Draw a panel for each value of this column."`
	Title    string     `param:"title,verbatim" doc:"Above the figure. Here, in labels and in names, $…$ is TeX mathematics and $$ is a dollar sign."`
	XLabel   string     `param:"x_label,verbatim" doc:"The text under the x axis. Default: the column's name."`
	YLabel   string     `param:"y_label,verbatim" doc:"The text beside the y axis. Default: the column's name."`
	Names    namesParam `param:"names,verbatim" doc:"What to call columns and values, in the legend and elsewhere: a mapping from each to its name, or a list of the legend's names in order."`
	LogX     bool       `param:"log_x" doc:"Use a logarithmic scale, and leave out what is not positive."`
	LogY     bool       `param:"log_y" doc:"Give the y axis a logarithmic scale."`
	Width    string     `param:"width" doc:"The whole figure's width, as in 8.5cm, 85mm, 3.25in or 240pt. A bare number is inches. Default: 8cm for one panel, and 16cm for several."`
	Height   string     `param:"height" doc:"The same. Default: what suits the panels."`
	FontSize float64    `param:"font_size" min:"4" max:"40" doc:"The size of the numbers on the axes, in points. Other text, lines and the default size follow it."`
}

var figureDefaults = figureParams{FontSize: smallType}

// formats are the files of a plot, by their extensions.
var formats = []struct {
	extension string
	write     func(*picture.Picture) ([]byte, error)
}{
	{"pdf", (*picture.Picture).PDF},
	{"svg", (*picture.Picture).SVG},
	{"png", (*picture.Picture).PNG},
}

func about(name, doc, example string) registry.About {
	a := registry.About{Section: registry.Plots, Name: name, Doc: doc, Example: example}
	for _, format := range formats {
		a.Files = append(a.Files, format.extension)
	}
	return a
}

// A figure is panels in a grid, which share two axes. Its legend is above them, and its colour bar to their right.
type figure struct {
	title  tex.Text
	x, y   axis
	panels []panel
	legend legend
	bar    *colorBar
	names  *names

	width, height vg.Length // on the page, or 0 for the default
	zoom          vg.Length // from the sizes in layout.go to those on the page
	marksHeight   vg.Length // what the marks of one name up the side need
	square        bool      // by default, a panel is as high as it is wide
}

type panel struct {
	title  tex.Text
	layers []layer
}

// A layer draws on a panel, over the layers before it.
type layer interface{ draw(v view) }

// A view is one panel's part of the picture.
type view struct {
	*picture.Picture
	area           vg.Rectangle
	x, y           *axis
	xTicks, yTicks []tick
}

// at is where a point of the data lies. One beyond the axes is moved to the panel's edge.
func (v view) at(x, y float64) vg.Point {
	return v.atShares(max(0, min(1, v.x.share(x))), max(0, min(1, v.y.share(y))))
}

func (v view) atShares(across, up float64) vg.Point {
	size := v.area.Size()
	return v.area.Min.Add(vg.Point{X: vg.Length(across) * size.X, Y: vg.Length(up) * size.Y})
}

// newFigure reads the labels and the size. Its axes have a label only if the user gave one.
func (p *figureParams) newFigure() (*figure, error) {
	f := &figure{zoom: vg.Length(p.FontSize / smallType)}
	var noTitle, noX, noY, noNames, noWidth, noHeight error
	f.title, noTitle = parseLabel("title", p.Title)
	f.x.label, noX = parseLabel("x_label", p.XLabel)
	f.y.label, noY = parseLabel("y_label", p.YLabel)
	f.names, noNames = parseNames(p.Names)
	f.width, noWidth = parseLength("width", p.Width)
	f.height, noHeight = parseLength("height", p.Height)
	failed := 0
	for _, source := range p.From {
		failed += source.Missing.Len()
	}
	if failed > 0 {
		f.title = slices.Concat(f.title, tex.Plain(fmt.Sprintf(" (failed jobs left out: %d)", failed)))
	}
	return f, errors.Join(noTitle, noX, noY, noNames, noWidth, noHeight)
}

func parseLabel(param, label string) (tex.Text, error) {
	text, err := tex.Parse(label)
	if err != nil {
		return nil, registry.Faultf(param, "%v", err)
	}
	return text, nil
}

// A figure's sides lie between a stamp's and a poster's.
const shortestSide, longestSide = 2 * vg.Centimeter, 150 * vg.Centimeter

// parseLength returns 0 for no text.
func parseLength(param, text string) (vg.Length, error) {
	if text == "" {
		return 0, nil
	}
	spelled := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if _, err := strconv.ParseFloat(spelled, 64); err == nil {
		spelled += "in"
	}
	length, err := font.ParseLength(spelled)
	if err != nil {
		return 0, registry.Faultf(param, "%q is not a length: write one such as 8.5cm, 85mm, 3.25in or 240pt", text)
	}
	if !(length >= shortestSide && length <= longestSide) {
		return 0, registry.Faultf(param, "%s is not between 2cm and 150cm (a bare number is inches)", text)
	}
	return length, nil
}

// optional finds a column, or nil if the parameter is empty.
func optional(f *query.Frame, param, name string) (*results.Column, error) {
	if name == "" {
		return nil, nil
	}
	return f.Find(param, name)
}

const maxPanels = 36

// panels returns each panel's title and rows.
func (p *figureParams) panels(f *query.Frame, n *names) ([]level, error) {
	c, err := optional(f, "panel", p.Panel)
	if err != nil {
		return nil, err
	}
	groups := byValue(c, f.Len())
	if len(groups) > maxPanels {
		return nil, registry.Faultf("panel", "%s has %d values, and a figure has room for %d panels",
			p.Panel, len(groups), maxPanels)
	}
	panels := n.levels(c, groups, maxName)
	for i, l := range panels {
		if c != nil && c.Type != results.Text && !l.renamed { // A bare number would not say what it is.
			panels[i].label = slices.Concat(n.column(p.Panel), tex.Plain(" = "), l.label)
		}
	}
	return panels, nil
}

var errNothing = errors.New("there is nothing to draw: every value is NULL, or not positive on a log scale")

// save draws the figure, and writes it in every format.
func (f *figure) save(job *registry.Job) error {
	drawn, err := f.draw()
	if err != nil {
		return err
	}
	if unused := f.names.unused(); unused != nil {
		job.Log.Warn("the plot shows no column or value for some of its names", "names", strings.Join(unused, ", "))
	}
	files, faults := make([][]byte, len(formats)), make([]error, len(formats))
	job.For(len(formats), func(i int) { files[i], faults[i] = formats[i].write(drawn) })
	for i, format := range formats {
		job.Save(format.extension, files[i])
	}
	return errors.Join(faults...)
}
