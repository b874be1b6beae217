package picture

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"image"
	"math"

	"git.sr.ht/~sbinet/gg"
	"github.com/klauspost/compress/zlib"
	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

const (
	pixelsPerPoint = 3          // 216 to the inch
	maxPixels      = 16_000_000 // A larger picture gets fewer pixels to the point, and so at most 64 MB.
)

// PNG draws the picture in pixels.
func (p *Picture) PNG() ([]byte, error) {
	scale := min(pixelsPerPoint*float64(p.Zoom), math.Sqrt(maxPixels/float64(p.Width*p.Height)))
	width, height := math.Round(scale*float64(p.Width)), math.Round(scale*float64(p.Height))
	pixels := &image.RGBA{
		Pix:    bytes.Repeat([]byte{0xff}, 4*int(width*height)),
		Stride: 4 * int(width),
		Rect:   image.Rect(0, 0, int(width), int(height)),
	}
	canvas := gg.NewContextForRGBA(pixels)
	canvas.SetLineCapButt()
	canvas.InvertY()
	canvas.Scale(scale, scale)
	for _, shape := range p.Shapes {
		shape.paint(canvas, scale)
	}
	for _, label := range p.Labels {
		outline := tex.Transform(label.Outline(), func(p vg.Point) vg.Point { return turned(p, label.Degrees) })
		Shape{outline, label.At, Pen{Color: Ink}}.paint(canvas, scale)
	}
	return encodePNG(pixels, scale/float64(p.Zoom))
}

// paint takes the scale because the canvas does not apply it to a stroke's width and dashes.
func (s Shape) paint(canvas *gg.Context, scale float64) {
	xy := func(p vg.Point) (x, y float64) { return float64(s.At.X + p.X), float64(s.At.Y + p.Y) }
	for _, step := range s.Path {
		x, y := xy(step.Pos)
		switch step.Type {
		case vg.MoveComp:
			canvas.MoveTo(x, y)
		case vg.LineComp:
			canvas.LineTo(x, y)
		case vg.CurveComp:
			x1, y1 := xy(step.Control[0])
			x2, y2 := xy(step.Control[1])
			canvas.CubicTo(x1, y1, x2, y2, x, y)
		case vg.CloseComp:
			canvas.ClosePath()
		}
	}
	canvas.SetColor(s.Color)
	if s.Width == 0 {
		canvas.Fill()
		return
	}
	var dashes []float64
	for _, dash := range s.Dashes {
		dashes = append(dashes, scale*float64(dash))
	}
	canvas.SetDash(dashes...)
	canvas.SetLineWidth(scale * float64(s.Width))
	canvas.Stroke()
}

// encodePNG writes opaque pixels without PNG's filters. The standard library tries five on every row, which took
// half of a small plot's time, and it cannot state the resolution that gives the figure its size in a document.
func encodePNG(pixels *image.RGBA, perPoint float64) ([]byte, error) {
	const bitDepth, trueColor, inMetres, pointsPerMetre = 8, 2, 1, 72 / 0.0254
	width, height := pixels.Rect.Dx(), pixels.Rect.Dy()
	var data bytes.Buffer
	deflater, err := zlib.NewWriterLevel(&data, zlib.BestSpeed)
	row := make([]byte, 1+3*width+1) // Its first byte says "no filter", and its last takes the last pixel's alpha.
	for y := 0; y < height && err == nil; y++ {
		from := pixels.Pix[y*pixels.Stride:]
		for x := range width {
			*(*[4]byte)(row[1+3*x:]) = [4]byte(from[4*x:])
		}
		_, err = deflater.Write(row[:len(row)-1])
	}
	err = cmp.Or(err, deflater.Close())
	perMetre := int(math.Round(perPoint * pointsPerMetre))
	file := []byte("\x89PNG\r\n\x1a\n")
	file = appendChunk(file, "IHDR", append(bigEndian(width, height), bitDepth, trueColor, 0, 0, 0))
	file = appendChunk(file, "pHYs", append(bigEndian(perMetre, perMetre), inMetres))
	file = appendChunk(file, "IDAT", data.Bytes())
	return appendChunk(file, "IEND", nil), err
}

func appendChunk(file []byte, name string, data []byte) []byte {
	file = append(file, bigEndian(len(data))...)
	start := len(file)
	file = append(append(file, name...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}

func bigEndian(numbers ...int) (encoded []byte) {
	for _, n := range numbers {
		encoded = binary.BigEndian.AppendUint32(encoded, uint32(n))
	}
	return encoded
}
