package picture

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image/color"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

var pdfOperators = [...]string{vg.MoveComp: "m ", vg.LineComp: "l ", vg.CurveComp: "c ", vg.CloseComp: "h "}

// PDF returns one page of the picture's size, which embeds the letters that it uses as a TrueType font.
func (p *Picture) PDF() ([]byte, error) {
	size := fpdf.SizeType{Wd: float64(p.Width * p.Zoom), Ht: float64(p.Height * p.Zoom)}
	page := pdfPage{Fpdf: fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size}), color: color.NRGBA{A: 0xff}}
	// The same picture must give the same bytes.
	page.SetCatalogSort(true)
	page.SetCreationDate(time.Unix(0, 0).UTC())
	page.SetModificationDate(time.Unix(0, 0).UTC())
	page.AddPage()
	page.RawWriteStr(fmt.Sprintf("%.5f 0 0 %.5[1]f 0 0 cm 0 J 1 j", p.Zoom))
	for _, shape := range p.Shapes {
		page.draw(shape)
	}
	font := p.fontName()
	page.AddUTF8FontFromBytes(font, "", tex.TextFont)
	page.SetFont(font, "", 1)
	page.setColor(Ink)
	for _, label := range p.Labels {
		page.write(label)
	}
	var file bytes.Buffer
	err := page.Output(&file)
	return file.Bytes(), err
}

// fontName depends on the text, because tools that merge PDFs take two subsets of one name for the same font.
func (p *Picture) fontName() string {
	var text []byte
	for _, label := range p.Labels {
		text = append(text, label.Text...)
	}
	return fmt.Sprintf("liberationsans-%08x", crc32.ChecksumIEEE(text))
}

// A pdfPage leaves fonts, transparency and the file's structure to the library. It writes paths itself,
// since the picture's coordinates are already PDF's.
type pdfPage struct {
	*fpdf.Fpdf
	color color.NRGBA
	line  []byte
}

func (p *pdfPage) setColor(c color.NRGBA) {
	if c.A != p.color.A {
		p.SetAlpha(float64(c.A)/0xff, "Normal")
	}
	if c != p.color {
		p.line = appendNumbers(p.line[:0], vg.Length(c.R)/0xff, vg.Length(c.G)/0xff, vg.Length(c.B)/0xff)
		p.RawWriteStr(string(p.line) + "rg " + string(p.line) + "RG")
	}
	p.color = c
}

func (p *pdfPage) draw(s Shape) {
	p.setColor(s.Color)
	line, paint := p.line[:0], "f"
	if s.Width > 0 {
		line = append(appendNumbers(line, s.Width), "w ["...)
		line = append(appendNumbers(line, s.Dashes...), "] 0 d "...)
		paint = "S"
	}
	for _, step := range s.Path {
		line = append(s.appendPoints(line, step), pdfOperators[step.Type]...)
	}
	p.line = append(line, paint...)
	p.RawWriteStr(string(p.line))
}

func (p *pdfPage) write(l Label) {
	along := turned(vg.Point{X: 1}, l.Degrees)
	p.RawWriteStr(fmt.Sprintf("q %.4f %.4f %.4f %.4f %.2f %.2f cm",
		along.X, along.Y, -along.Y, along.X, l.At.X, l.At.Y))
	p.SetFontSize(float64(l.Size))
	_, height := p.GetPageSize()
	p.Text(0, height, l.Drawable()) // The library measures from the top, so this is the origin.
	p.RawWriteStr("Q")
}
