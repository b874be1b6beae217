package plot_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var kinds = stages.All()

// try draws one plot of a CSV. The spec has an axis named n, which a label must not take for its own.
func try(t *testing.T, csv, plot string) (map[string][]byte, error) {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "d.csv"), []byte(csv), 0o666))
	text := "version: 1\nsweep: {n: [d.csv]}\ndatasets: {d: {use: table, path: $n}}\n" +
		"plots: {p: {from: d, " + plot + "}}"
	e, err := spec.Parse(filepath.Join(dir, "test.yaml"), text, kinds)
	if err != nil {
		return nil, err
	}
	result := must(runner.Compute(t.Context(), e, runner.Options{Cache: filepath.Join(dir, "cache"), Afresh: true}))
	for outcome := range result.Outcomes() {
		err = errors.Join(err, outcome.Err)
	}
	return result.Stages[len(result.Stages)-1].Files, err
}

// A drawing is a plot as a reader of its SVG sees it.
type drawing struct {
	*testing.T
	files  map[string][]byte
	Width  string `xml:"width,attr"`
	Height string `xml:"height,attr"`
	Box    string `xml:"viewBox,attr"`
	Paths  []path `xml:"g>path"`
	Texts  []text `xml:"g>text"`
}

type path struct {
	Data   string `xml:"d,attr"`
	Fill   string `xml:"fill,attr"`
	Stroke string `xml:"stroke,attr"`
}

type text struct {
	Text      string  `xml:",chardata"`
	Transform string  `xml:"transform,attr"`
	Length    float64 `xml:"textLength,attr"`
	Size      float64 `xml:"font-size,attr"`
}

const blue, orange, ink, reference = "#0072b2", "#d55e00", "#1b1f24", "#57606a"

func draw(t *testing.T, csv, plot string) *drawing {
	t.Helper()
	files, err := try(t, csv, plot)
	if err != nil {
		t.Fatal(err)
	}
	d := &drawing{T: t, files: files}
	must(0, xml.Unmarshal(files["svg"], d))
	return d
}

var decimal = regexp.MustCompile(`-?[\d.]+`)

func numbers(text string) (found []float64) {
	for _, match := range decimal.FindAllString(text, -1) {
		found = append(found, must(strconv.ParseFloat(match, 64)))
	}
	return found
}

// middle is the centre of a level text, with y upwards as the paths have it.
func (d *drawing) middle(wanted string) (x, y float64) {
	d.Helper()
	for _, t := range d.Texts {
		if t.Text == wanted {
			at := numbers(t.Transform)
			return at[0] + t.Length/2, numbers(d.Box)[3] - at[1] + 0.29*t.Size
		}
	}
	d.Fatalf("there is no text %q among %q", wanted, d.words())
	return 0, 0
}

func (d *drawing) words() (words []string) {
	for _, t := range d.Texts {
		words = append(words, t.Text)
	}
	return words
}

func (d *drawing) wantTexts(wanted ...string) {
	d.Helper()
	for _, text := range wanted {
		d.middle(text)
	}
}

// A ruler turns positions into values, as a reader does: by two labels on each axis, which stand for 0 and 1.
type ruler struct{ x0, x1, y0, y1 float64 }

func (d *drawing) ruler(x0, x1, y0, y1 string) (r ruler) {
	d.Helper()
	r.x0, _ = d.middle(x0)
	r.x1, _ = d.middle(x1)
	_, r.y0 = d.middle(y0)
	_, r.y1 = d.middle(y1)
	return r
}

func (r ruler) read(p path) []float64 {
	values := numbers(p.Data)
	for i := 0; i < len(values); i += 2 {
		values[i] = (values[i] - r.x0) / (r.x1 - r.x0)
		values[i+1] = (values[i+1] - r.y0) / (r.y1 - r.y0)
	}
	return values
}

// wantPath expects a path of a colour through the points x, y, x, y, …, in which NaN stands for any value.
func (d *drawing) wantPath(r ruler, color string, points ...float64) {
	d.Helper()
	near := func(got, want float64) bool { return !(math.Abs(got-want) > 0.01) }
	var seen [][]float64
	for _, p := range d.Paths {
		if p.Fill != color && p.Stroke != color {
			continue
		}
		if slices.EqualFunc(r.read(p), points, near) {
			return
		}
		seen = append(seen, r.read(p))
	}
	d.Errorf("no path of %s goes through %v; they are\n%.2f", color, points, seen)
}

var anywhere = math.NaN()

// In these rows, x from 10 to 11 and y from 0 to 1 are the units of a ruler.
const measured = "x,y,std,lo,hi,name\n10,1,0.5,0,1.5,first\n11,2,,1.5,4,second\n12,3,0.25,,3.5,third\n"

func TestBarsAndBandsLieAtTheirColumns(t *testing.T) {
	d := draw(t, measured, "use: scatter, x: x, y: y, error: 2 * std")
	r := d.ruler("10", "11", "0", "1")
	d.wantPath(r, blue, 0, 0, 0, 2)
	d.wantPath(r, blue, 2, 2.5, 2, 3.5)

	d = draw(t, measured, "use: line, x: x, y: [y, hi], low: lo, high: hi")
	r = d.ruler("10", "11", "0", "1")
	d.wantPath(r, blue, 0, 1, 1, 2, 2, 3)
	d.wantPath(r, blue, 0, 0, 1, 1.5, 2, 3, 2, 3.5, 1, 4, 0, 1.5) // A NULL end lies on the line.
	if slices.ContainsFunc(d.Paths, func(p path) bool { return p.Fill == orange }) {
		t.Error("the second column has a band, though the lists are shorter")
	}
}

func TestABarBelowZeroRunsOffALogScale(t *testing.T) {
	d := draw(t, "x,y,e\n10,1,5\n11,1000,0\n", "use: scatter, x: x, y: y, error: e, log_y: true")
	d.wantPath(d.ruler("10", "11", "1", "100"), blue, 0, -0.06, 0, math.Log10(6)/2) // The axis ends 4% lower.
}

func TestReferenceLines(t *testing.T) {
	d := draw(t, measured, "use: scatter, x: x, y: y, x_line: 13, y_line: [0, 2.5]")
	r := d.ruler("10", "11", "0", "1")
	d.wantPath(r, reference, 3, anywhere, 3, anywhere)
	d.wantPath(r, reference, anywhere, 0, anywhere, 0)
	d.wantPath(r, reference, anywhere, 2.5, anywhere, 2.5)

	// A line through rows whose y is x must lie on the diagonal, wherever other rows stretch the range.
	d = draw(t, "x,y,far\n1,1,-3\n2,2,7\n", "use: line, x: x, y: [y, far], diagonal: true")
	diagonal := numbers(d.Paths[slices.IndexFunc(d.Paths, func(p path) bool { return p.Stroke == reference })].Data)
	r = ruler{diagonal[0], diagonal[2], diagonal[1], diagonal[3]}
	d.wantPath(r, blue, 4.4/10.8, 4.4/10.8, 5.4/10.8, 5.4/10.8)
}

func TestNamesAreRankedWithTheirIntervals(t *testing.T) {
	csv := "measure,tau,lo,hi\nnever_applies,,,\n"
	for i := range 30 {
		tau := float64(i*7%30) / 30
		csv += fmt.Sprintf("a_long_name_for_measure_%d,%g,%g,%g\n", i*7%30, tau, tau-0.1, tau+0.2)
	}
	d := draw(t, csv, "use: scatter, x: tau, y: measure, low: lo, high: hi, sort: tau")
	r := d.ruler("0", "1", "a_long_name_for_measure_0", "a_long_name_for_measure_1")
	for rank := range 30 {
		_, y := d.middle(fmt.Sprint("a_long_name_for_measure_", rank))
		if row := (y - r.y0) / (r.y1 - r.y0); math.Abs(row-float64(rank)) > 0.05 || r.y1-r.y0 < 8 {
			t.Errorf("name %d is in row %g, and rows are %g points apart", rank, row, r.y1-r.y0)
		}
		tau := float64(rank) / 30
		d.wantPath(r, blue, tau-0.1, float64(rank), tau+0.2, float64(rank))
	}
	if _, y := d.middle("never_applies"); y >= r.y0 {
		t.Error("a name without a value does not come last")
	}
}

func TestSeriesAtOneNameAreMovedApart(t *testing.T) {
	d := draw(t, measured, "use: scatter, x: [y, y], y: name, error: [1, 1]")
	r := d.ruler("0", "1", "second", "first")
	d.wantPath(r, blue, 0, 1.125, 2, 1.125)
	d.wantPath(r, orange, 0, 0.875, 2, 0.875)
}

func TestThinningKeepsTheSpikesOfALineAndOfItsBand(t *testing.T) {
	csv := []byte("x,y,e\n")
	for i := range 5001 {
		y, e := 1.0, 1.0
		switch i {
		case 2500:
			y, e = 2, 0
		case 2501:
			e = 3
		}
		csv = fmt.Appendf(csv, "%g,%g,%g\n", 10+float64(i)/5000, y, e)
	}
	d := draw(t, string(csv), "use: line, x: x, y: y, error: e")
	r := d.ruler("10", "11", "0", "1")
	for _, p := range d.Paths {
		if p.Fill != blue && p.Stroke != blue {
			continue
		}
		want := map[bool]float64{true: 4, false: 2}[p.Fill == blue]
		if values := r.read(p); math.Abs(slices.Max(values)-want) > 0.01 || len(values) > 5000 {
			t.Errorf("a path of %d points reaches %g, want %g", len(values)/2, slices.Max(values), want)
		}
	}
}

func (d *drawing) hasMathematics() bool {
	return slices.ContainsFunc(d.Paths, func(p path) bool { return p.Fill == ink })
}

func TestDollars(t *testing.T) {
	const csv = "x,cost_$a$,kind\n1,2,$x_1$\n2,3,a_b $$\n"
	d := draw(t, csv, `use: scatter, x: x, y: cost_$$a$$, color: kind, title: "$$n$$ is $5 to $9", x_label: US$n`)
	d.wantTexts("$n$ is $5 to $9", "US$n", "cost_$a$", "$x_1$", "a_b $$")
	if d.hasMathematics() {
		t.Error("text was set as mathematics")
	}
	for _, label := range []string{"title: %s", "x_label: %s", "y_label: %s", "names: {x: %s}"} {
		d = draw(t, csv, "use: scatter, x: x, y: x, "+fmt.Sprintf(label, "rows $n$"))
		d.wantTexts("rows")
		if !d.hasMathematics() {
			t.Errorf("%s has no mathematics", label)
		}
	}
}

func TestNames(t *testing.T) {
	const csv = "x,a,b,rate,seed,kind\n1,2,3,0.001,0,$5\n2,3,4,0,0,other\n"
	for plot, want := range map[string][]string{
		"use: line, x: x, y: [a, b], names: {a: bound, x: time}":                  {"bound", "b", "time"},
		"use: line, x: x, y: [a, b], names: [bound, gap]":                         {"bound", "gap"},
		"use: line, x: x, y: a, color: rate, names: [still, slow]":                {"still", "slow", "rate:"},
		"use: line, x: x, y: a, color: rate, panel: seed, names: {1e-3: slow}":    {"slow"},
		"use: line, x: x, y: a, panel: seed, names: {seed: s}":                    {"s = 0"},
		"use: line, x: x, y: a, color: rate, panel: seed, names: {rate=0: still}": {"still", "seed = 0"},
		"use: scatter, x: a, y: kind, names: {$5: cheap}":                         {"cheap", "other"},
		"use: histogram, x: a, color: kind, names: {other: rest, kind: sort}":     {"rest", "sort:"},
		"use: heatmap, x: x, y: kind, color: a, names: {a: error, other: rest}":   {"error", "rest"},
	} {
		draw(t, csv, plot).wantTexts(want...)
	}
}

func TestMistakesNameTheirParameter(t *testing.T) {
	for plot, want := range map[string]string{
		"x: x, y: y, error: sdt":                   `error: there is no column "sdt"`,
		"x: x, y: y, error: -std":                  "error: it is negative in row 0",
		"x: x, y: y, error: name":                  "error: name holds text",
		"x: x, y: y, error: [std, std]":            "error: it has 2 entries",
		"x: x, y: y, error: std, low: lo":          "either error, or low and high",
		"x: x, y: y, low: hi, high: lo":            "low: it is above high in row 0",
		"x: [x, y], y: y":                          "x: give one column",
		"x: x, y: y, sort: y":                      "sort: it orders names",
		"x: x, y: name, y_line: 1":                 "y_line: name holds names",
		"x: x, y: y, y_line: 0, log_y: true":       "y_line: it must be finite, and positive",
		"x: x, y: y, diagonal: true, log_y: true":  "diagonal: it needs the same scale",
		`x: x, y: y, title: $\lamda$`:              `title: in $\lamda$: the command \lamda is not known`,
		"x: x, y: [y, hi], names: [one]":           "names: it lists 1, and the columns drawn are 2",
		"x: x, y: y, width: 600":                   "width: 600 is not between 2cm and 150cm",
		"x: x, y: y, width: NaN":                   "width: NaN is not between",
		"x: x, y: y, height: 3em":                  `height: "3em" is not a length`,
		"x: x, y: name, width: 2cm, font_size: 12": "width: the labels leave no room",
		"x: x, y: name, height: 2cm, title: t":     "height: the labels and the data need more",
	} {
		if _, err := try(t, measured, "use: scatter, "+plot); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", plot, err, want)
		}
	}
}

func TestTheThreeFilesHaveTheSizeAskedFor(t *testing.T) {
	for size, want := range map[string][2]float64{
		"width: 3.25, height: 2in":                {234, 144},
		"width: 127 mm, height: 200pt":            {360, 200},
		"width: 12.7cm, height: 4, font_size: 14": {360, 288},
	} {
		d := draw(t, measured, "use: line, x: x, y: y, "+size)
		page := regexp.MustCompile(`/MediaBox \[0 0 (.*)\]`).FindSubmatch(d.files["pdf"])[1]
		pixels := must(png.DecodeConfig(bytes.NewReader(d.files["png"])))
		got := slices.Concat(numbers(d.Width), numbers(d.Height), numbers(string(page)))
		got = append(got, float64(pixels.Width)/3, float64(pixels.Height)/3)
		if !slices.Equal(got, slices.Repeat(want[:], 3)) {
			t.Errorf("%s: the SVG, PDF and PNG measure %v", size, got)
		}
	}
}

// busy has long text in every place.
const busy = `panel: name, title: "A long title that cannot fit in one line of so narrow a figure, with $\\frac{1}{n}$",
  x_label: the distance from the start of training in the Frobenius norm, y_label: a rather long label for this side, `

func TestNoTextOverlapsOrLeavesTheFigure(t *testing.T) {
	const csv = "x,y,z,name\n1e-7,123456,1,first_of_the_names\n3e-7,654321,1e9,second\n9e-7,2,4,third\n"
	for _, size := range []string{"", "width: 8cm, ", "width: 16cm, height: 6cm, "} {
		for _, plot := range []string{
			"use: line, x: x, y: [y, z], color: name, log_y: true", "use: scatter, x: [y, z], y: name",
			"use: heatmap, x: x, y: y, color: z, log_color: true", "use: histogram, x: y, color: name",
		} {
			d := draw(t, csv, busy+size+plot)
			whole := numbers(d.Box)
			var boxes []image.Rectangle // in tenths of a point
			for _, text := range d.Texts {
				at, high := numbers(text.Transform), 0.72*text.Size
				right, down := text.Length, -high
				if at[2] == -90 {
					right, down = -high, -text.Length
				}
				box := image.Rect(int(10*at[0]), int(10*at[1]), int(10*(at[0]+right)), int(10*(at[1]+down)))
				inside := box.In(image.Rect(0, 0, int(10*whole[2]), int(10*whole[3])))
				if !inside || slices.ContainsFunc(boxes, box.Inset(2).Overlaps) {
					t.Errorf("%s%s: %q is cut off or covers other text", size, plot, text.Text)
				}
				boxes = append(boxes, box)
			}
		}
	}
}

func TestExtremeNumbersAreDrawn(t *testing.T) {
	files := []string{"1e-299,1e299\n1e299,1e-299", "1,1\n1,1", "1,1e-20\n1.0000000000000002,1e-20", "5,5"}
	for _, rows := range files {
		for _, plot := range []string{"use: scatter, y: y", "use: histogram", "use: heatmap, y: y, color: y, over: n"} {
			for _, log := range []string{"", ", log_x: true, log_y: true"} {
				d := draw(t, "x,y\n"+rows+"\n", "x: x, "+plot+log)
				for _, p := range d.Paths {
					if values := numbers(p.Data); slices.Min(values) < 0 || slices.Max(values) > 400 {
						t.Errorf("%s%s on %q has the path %s", plot, log, rows, p.Data)
					}
				}
			}
		}
	}
}

const publishable = `use: line, x: x, y: [y, hi], error: std, y_line: 2,
  title: 'Größe (λ) \ $\sqrt{n}$ 日', font_size: 10`

func TestAPlotIsTheSameEachTime(t *testing.T) {
	first, second := draw(t, measured, publishable), draw(t, measured, publishable)
	for extension, content := range first.files {
		if !bytes.Equal(content, second.files[extension]) {
			t.Errorf("the %s differs", extension)
		}
	}
	if pdf := first.files["pdf"]; !bytes.Contains(pdf, []byte("/FontFile2")) || len(pdf) > 50_000 {
		t.Errorf("the PDF of %d bytes does not embed a part of its font", len(pdf))
	}
}

func TestPopplerReadsThePDF(t *testing.T) {
	if _, absent := exec.LookPath("pdftoppm"); absent != nil || testing.Short() {
		t.Skip("it needs Poppler's tools")
	}
	d := draw(t, measured, publishable)
	poppler := func(tool string, args ...string) []byte {
		command := exec.Command(tool, args...)
		command.Stdin = bytes.NewReader(d.files["pdf"])
		return must(command.Output())
	}
	fonts := strings.Split(strings.TrimSpace(string(poppler("pdffonts", "-"))), "\n")[2:]
	if len(fonts) != 1 || !regexp.MustCompile(`CID TrueType +Identity-H +yes`).MatchString(fonts[0]) {
		t.Errorf("the fonts are %q", fonts)
	}
	if text := string(poppler("pdftotext", "-", "-")); !strings.Contains(text, `Größe (λ) \`) {
		t.Errorf("the text is %q", text)
	}
	theirs := must(png.Decode(bytes.NewReader(poppler("pdftoppm", "-png", "-r", "216", "-"))))
	ours := must(png.Decode(bytes.NewReader(d.files["png"])))
	// The two round edges differently, so they are compared in blocks.
	const side = 24
	for top := 0; top+side < ours.Bounds().Dy(); top += side {
		for left := 0; left+side < ours.Bounds().Dx(); left += side {
			difference := 0.0
			for i := range side * side {
				ourRed, _, _, _ := ours.At(left+i%side, top+i/side).RGBA()
				theirRed, _, _, _ := theirs.At(left+i%side, top+i/side).RGBA()
				difference += (float64(ourRed) - float64(theirRed)) / 0xffff / (side * side)
			}
			if math.Abs(difference) > 0.07 {
				t.Errorf("the PNG and the PDF differ by %.2f at %d, %d", difference, left, top)
			}
		}
	}
}

func TestHiddenMarkersAreLeftOut(t *testing.T) {
	csv := []byte("x,y,c\n11,1,lone\n")
	for i := range 300 {
		csv = fmt.Appendf(csv, "10,0,c%d\n", i)
	}
	d := draw(t, string(csv)+"10,0,lone\n", "use: scatter, x: x, y: y, color: c")
	isDisc := func(p path) bool { return strings.Count(p.Data, "C") == 4 }
	discs := slices.DeleteFunc(d.Paths, func(p path) bool { return !isDisc(p) })
	// The legend's ten come first, and start with the colour of the first row and the last.
	if len(discs) != 12 || discs[10].Fill != discs[0].Fill || discs[11].Fill != discs[0].Fill {
		t.Errorf("there are %d discs, or the last row is not on top", len(discs))
	}
}
