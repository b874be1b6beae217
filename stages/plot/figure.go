// Package plot holds the stages that draw tables, as SVG and PNG.
package plot

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/query"
)

// figureParams are what all plots have in common.
type figureParams struct {
	query.Params
	Panel  string `param:"panel" doc:"Draw a panel for each value of this column."`
	Title  string `param:"title" doc:"Above the figure."`
	XLabel string `param:"x_label" doc:"Default: the column's name."`
	YLabel string `param:"y_label" doc:"Default: the column's name."`
	LogX   bool   `param:"log_x" doc:"Use a logarithmic scale, and leave out what is not positive."`
	LogY   bool   `param:"log_y" doc:"The same for y."`
}

func about(name, doc, example string) registry.About {
	return registry.About{Section: registry.Plots, Name: name, Doc: doc, Example: example, Files: []string{"svg", "png"}}
}

// A figure is panels in a grid, with a key to their right, clear of the data.
type figure struct {
	title  string
	panels []*plot.Plot
	key    key

	panelWidth, panelHeight vg.Length
}

// A key explains the colours.
type key interface {
	width() vg.Length
	draw(c draw.Canvas)
}

const (
	panelWidth  = 300
	panelHeight = 225
	margin      = 8
	maxPanels   = 36
	dpi         = 144
)

func style(size vg.Length) text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

func newPanel(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = legible(title), style(11).Font, 5
	p.X.Label.Text, p.Y.Label.Text = legible(x), legible(y)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = style(11).Font, style(10).Font
		axis.Label.Padding, axis.Padding, axis.Tick.Length, axis.Tick.Marker = 4, 0, 4, plot.TickerFunc(linearTicks)
	}
	return p
}

// optional finds a column, or nil if the parameter is empty.
func optional(f *query.Frame, param, name string) (*results.Column, error) {
	if name == "" {
		return nil, nil
	}
	return f.Find(param, name)
}

// panels returns each panel's title and rows.
func (p *figureParams) panels(f *query.Frame) ([]level, error) {
	c, err := optional(f, "panel", p.Panel)
	if err != nil {
		return nil, err
	}
	panels := levels(c, f.Len())
	if len(panels) > maxPanels {
		return nil, registry.Faultf("panel", "%s has %d values, and a figure has room for %d panels", p.Panel, len(panels), maxPanels)
	}
	for i := 0; c != nil && c.Type != results.Text && i < len(panels); i++ {
		panels[i].label = p.Panel + " = " + panels[i].label
	}
	return panels, nil
}

func (p *figureParams) newFigure() *figure {
	missing := 0
	for _, source := range p.From {
		missing += source.Missing.Len()
	}
	title := legible(p.Title)
	if missing > 0 {
		title = strings.TrimSpace(fmt.Sprintf("%s (failed jobs left out: %d)", title, missing))
	}
	return &figure{title: title, panelWidth: panelWidth, panelHeight: panelHeight}
}

var errNothing = errors.New("there is nothing to draw: every value is NULL, or not positive on a log scale")

// extents returns what the data of all the panels cover.
func (f *figure) extents() (x, y extent, err error) {
	x, y = noExtent, noExtent
	for _, p := range f.panels {
		x, y = x.with(p.X.Min, p.X.Max), y.with(p.Y.Min, p.Y.Max)
	}
	if x == noExtent {
		return x, y, errNothing
	}
	return x, y, nil
}

// maxRows is the most names that get a row each. Beyond it, only some of the places are named.
const maxRows = 100

// makeRoomFor enlarges the panels for names up their side.
func (f *figure) makeRoomFor(names []string) {
	const axisHeight = 55
	for _, tick := range namedTicks(names, maxRows) {
		f.panelWidth = max(f.panelWidth, panelWidth+style(10).Width(tick.Label)-30)
	}
	f.panelHeight = axisHeight + max(100, vg.Length(min(len(names), maxRows))*lineHeight)
}

func (f *figure) layout() (columns, rows int, width, height vg.Length) {
	columns = min(len(f.panels), 3)
	if len(f.panels) == 4 {
		columns = 2
	}
	rows = (len(f.panels) + columns - 1) / columns
	width, height = vg.Length(columns)*f.panelWidth+2*margin, vg.Length(rows)*f.panelHeight+2*margin
	if f.key != nil {
		width += f.key.width() + margin
	}
	if f.title != "" {
		width, height = max(width, style(12).Width(f.title)+2*margin), height+20
	}
	return columns, rows, width, height
}

func (f *figure) draw(canvas vg.CanvasSizer) {
	c := draw.New(canvas)
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -margin, margin, -margin)
	if f.title != "" {
		heading := style(12)
		heading.XAlign, heading.YAlign = draw.XCenter, draw.YTop
		c.FillText(heading, vg.Point{X: c.Center().X, Y: c.Max.Y}, f.title)
		c.Max.Y -= 20
	}
	if f.key != nil {
		side := c
		side.Min.X, c.Max.X = c.Max.X-f.key.width(), c.Max.X-f.key.width()-margin
		side.Min.Y = side.Max.Y - min(f.panelHeight, panelHeight)
		f.key.draw(side)
	}
	columns, rows, _, _ := f.layout()
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: 2 * margin, PadY: margin}
	for i, p := range f.panels {
		p.Draw(tiles.At(c, i%columns, i/columns))
	}
}

// save draws the figure in both formats.
func (f *figure) save(job *registry.Job) (*results.Table, error) {
	_, _, width, height := f.layout()
	vector, raster := vgsvg.New(width, height), vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))
	f.draw(vector)
	f.draw(raster)
	var svg, image bytes.Buffer
	_, err := vector.WriteTo(&svg)
	err = cmp.Or(err, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&image, raster.Image()))
	// Where Liberation Sans is absent, Arial has the same widths.
	const family = `style="font-family:Liberation Sans`
	job.Save("svg", bytes.ReplaceAll(svg.Bytes(), []byte(family+";"), []byte(family+",Arial,sans-serif;")))
	job.Save("png", image.Bytes())
	return nil, err
}
