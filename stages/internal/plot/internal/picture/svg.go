package picture

import (
	"encoding/hex"
	"fmt"
	"html"
	"image/color"

	"gonum.org/v1/plot/vg"
)

var svgCommands = [...]byte{vg.MoveComp: 'M', vg.LineComp: 'L', vg.CurveComp: 'C', vg.CloseComp: 'Z'}

// SVG keeps plain text as text, so that it can be edited. Each run states its width,
// so that it keeps its place in whatever font the reader has.
func (p *Picture) SVG() ([]byte, error) {
	svg := fmt.Appendf(nil,
		`<svg xmlns="http://www.w3.org/2000/svg" width="%.2fpt" height="%.2fpt" viewBox="0 0 %.2f %.2f">`+"\n",
		p.Width*p.Zoom, p.Height*p.Zoom, p.Width, p.Height)
	svg = append(svg, `<rect width="100%" height="100%" fill="#fff"/>`+"\n"...)
	svg = fmt.Appendf(svg, `<g transform="matrix(1 0 0 -1 0 %.2f)" stroke-linejoin="round">`+"\n", p.Height)
	for _, shape := range p.Shapes {
		svg = shape.appendSVG(svg)
	}
	svg = append(svg, `</g>`+"\n"+`<g font-family="Liberation Sans, Arial, Helvetica, sans-serif"`...)
	svg = appendPaint(svg, "fill", Ink)
	svg = append(svg, ">\n"...)
	for _, l := range p.Labels {
		svg = fmt.Appendf(svg, `<text transform="translate(%.2f %.2f) rotate(%g)" font-size="%.2f"`,
			l.At.X, p.Height-l.At.Y, 0-l.Degrees, l.Size)
		svg = fmt.Appendf(svg, ` textLength="%.2f" lengthAdjust="spacingAndGlyphs" xml:space="preserve">%s</text>`+"\n",
			l.Width(), html.EscapeString(l.Text))
	}
	return append(svg, "</g>\n</svg>\n"...), nil
}

func (s Shape) appendSVG(svg []byte) []byte {
	svg = append(svg, `<path d="`...)
	for _, step := range s.Path {
		svg = s.appendPoints(append(svg, svgCommands[step.Type]), step)
	}
	svg = append(svg, '"')
	if s.Width == 0 {
		return append(appendPaint(svg, "fill", s.Color), "/>\n"...)
	}
	svg = appendPaint(svg, "stroke", s.Color)
	svg = fmt.Appendf(svg, ` fill="none" stroke-width="%.2f"`, s.Width)
	if s.Dashes != nil {
		svg = appendNumbers(append(svg, ` stroke-dasharray="`...), s.Dashes...)
		svg[len(svg)-1] = '"'
	}
	return append(svg, "/>\n"...)
}

func appendPaint(svg []byte, attribute string, c color.NRGBA) []byte {
	svg = append(svg, " "+attribute+`="#`...)
	svg = append(hex.AppendEncode(svg, []byte{c.R, c.G, c.B}), '"')
	if c.A < 0xff {
		svg = fmt.Appendf(svg, ` %s-opacity="%.2f"`, attribute, float64(c.A)/0xff)
	}
	return svg
}
