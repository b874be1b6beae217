package tex

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"
)

// outline writes a text with "•" for each formula.
func outline(text Text) (shown string) {
	for _, p := range text {
		shown += p.plain
		if p.formula != nil {
			shown += "•"
		}
	}
	return shown
}

func TestWhatIsMathematics(t *testing.T) {
	for label, want := range map[string]string{
		"$n$ rows": "• rows", "$a$$b$": "••", `$\pm$1 and $\$$`: "•1 and •", "10$^{-3}$": "10•", "$2^n$": "•",
		"$$n$$": "$n$", "$$$n$": "$•", "in $": "in $", "$n": "$n", "a_b^c": "a_b^c", `\alpha`: `\alpha`,
		"$5 to $9": "$5 to $9", "$5-$9": "$5-$9", "cost ($) by price ($)": "cost ($) by price ($)",
		"($/h) and ($/day)": "($/h) and ($/day)", "5$ or 6$": "5$ or 6$", "$5 for $n$": "$5 for •", `$\`: `$\`,
	} {
		if got := outline(must(Parse(label))); got != want {
			t.Errorf("%s reads as %s, want %s", label, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for source, want := range map[string]string{
		`x^`: "an argument is missing", `\frac{1}`: "an argument is missing", `{x`: "a } is missing",
		`x}`: "} closes nothing", `x_1_2`: "two of _", `\left(x`: `a \right is missing`, `\text x`: "in braces",
		`\nope`: `\nope is not known`, "日": "has no '日'", strings.Repeat("{", 100_000): "longer than 1000",
	} {
		if _, err := Parse("$" + source + "$"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", source, err, want)
		}
	}
}

// The widths, heights and depths are pdfTeX's, in ems, of \hbox{$…$} with its 10-point fonts scaled for scripts.
func TestFormulasAreAsLargeAsInTeX(t *testing.T) {
	for source, want := range map[string][3]float64{
		`x`:                  {0.57, 0.43, 0.00},
		`a+b=c`:              {3.95, 0.69, 0.08},
		`-b`:                 {1.21, 0.69, 0.08},
		`x_i^2`:              {0.97, 0.81, 0.26},
		`10^{-3}`:            {1.94, 0.81, 0.00},
		`\frac{a}{b}`:        {0.61, 0.70, 0.34},
		`\sqrt{n}`:           {1.43, 0.80, 0.24},
		`f(x,y)`:             {2.92, 0.75, 0.25},
		`\log n`:             {2.06, 0.69, 0.19},
		`\hat{R}_n`:          {1.23, 0.95, 0.15},
		`\lambda\le\epsilon`: {2.32, 0.69, 0.14},
		`f'(x)`:              {2.19, 0.75, 0.25},
		`a\,b\!c`:            {1.39, 0.69, 0.00},
		`e^{x^2}`:            {1.22, 0.94, 0.00},
	} {
		box := must(setFormula(source)).scaled(1/mathSize, 1/mathSize)
		for i, got := range []vg.Length{box.Width, box.Ascent, box.Descent} {
			if math.Abs(float64(got)-want[i]) > 0.12+0.03*want[i] {
				t.Errorf("%s: size %d is %.2f, want %.2f", source, i, got, want[i])
			}
		}
	}
}

func TestTheFontHasEverySymbolAndAlphabet(t *testing.T) {
	for name := range symbols() {
		if box, err := setFormula(`\` + name); err != nil || box.Ink == nil {
			t.Errorf(`\%s has no ink: %v`, name, err)
		}
	}
	for name := range accents {
		if box := must(setFormula(`\` + name + " x")); len(box.Ink) != 2 || box.Ascent < 0.6 {
			t.Errorf(`\%s puts nothing over its letter`, name)
		}
	}
	for name := range alphabets {
		const letters = `ABCDEFGHIJKLMNOPQRSTUVWXYZ abcdefghijklmnopqrstuvwxyz 09 \alpha\varphi\phi\Omega`
		must(setFormula(`\` + name + "{" + letters + "}"))
	}
	styled := []rune{
		italic.letter('h'), italic.letter('λ'), italic.letter('ϵ'), bold.letter('Σ'), calligraphic.letter('L'),
	}
	if string(styled) != "ℎ𝜆𝜖𝚺ℒ" {
		t.Errorf("the letters are %s", string(styled))
	}
}

func TestAnyLabelIsSetOrRefused(t *testing.T) {
	tokens := strings.Fields(`$ $ $ $$ { } ^ _ ' \ x 1 + = [ ] ( . \frac \sqrt \left \right \text \widehat \rm \! é`)
	rapid.Check(t, func(t *rapid.T) {
		label := strings.Join(rapid.SliceOf(rapid.SampledFrom(append(tokens, " ", "\n", "\xff"))).Draw(t, "label"), "")
		for _, label := range []string{label, "$" + label + "$"} {
			text, _ := Parse(label)
			box := text.Set(10, 50, Centred)
			if size := float64(box.Width + box.Height()); math.IsNaN(size) || math.IsInf(size, 0) {
				t.Fatalf("%q has the size %g", label, size)
			}
		}
	})
}

func TestLinesKeepTheirWidthAndTheirLetters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-zW_ \n]{0,120}`).Draw(t, "text")
		width := vg.Length(rapid.Float64Range(10, 200).Draw(t, "width"))
		box := Plain(text).Set(10, width, Left)
		var shown string
		for _, run := range box.Runs {
			shown += run.Text
		}
		squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
		if box.Width > width+1e-9 || squeeze(shown) != squeeze(text) {
			t.Fatalf("it is %g wide, and shows %q", box.Width, shown)
		}
	})
}
