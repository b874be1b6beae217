package typeset

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/boundlab/boundlab/results"
)

// Lengths in TeX's points, for 10-point Computer Modern.
const (
	pointsPerInch = 72.27
	columnGap     = 12  // twice \tabcolsep
	letterWidth   = 5   // of a digit, and about the mean of the small letters
	capitalWidth  = 7.5 // also of m, w and a minus sign
	narrowWidth   = 3   // of a point, a space, i and l
	powerWidth    = 22  // of "× 10", less the "e" that it replaces
)

// LaTeX writes a tabular that needs the package booktabs. A table that is wider than so many inches is
// continued in further tabulars, each of which repeats the keys. A width of 0 is no limit.
func LaTeX(w io.Writer, t *results.Table, inches float64) error {
	var keys, values []latexColumn
	for _, c := range t.Columns {
		if c.Key && values == nil {
			keys = append(keys, newLatexColumn(c))
		} else {
			values = append(values, newLatexColumn(c))
		}
	}
	out := bufio.NewWriter(w)
	for i, block := range blocks(keys, values, inches*pointsPerInch) {
		if i > 0 {
			fmt.Fprint(out, "\n\\medskip\n")
		}
		writeTabular(out, block, t.Len())
	}
	return out.Flush()
}

// A latexColumn is a column in LaTeX's notation.
type latexColumn struct {
	alignment, name string
	cells           []string
	width           float64 // in points, roughly, with the gap to the next
}

func newLatexColumn(c *results.Column) latexColumn {
	column := latexColumn{alignment: "l", name: escapeLaTeX(oneLine(c.Name)), cells: plainCells(c)}
	if c.Type.Numeric() {
		column.alignment = "r"
	}
	widest := textWidth(c.Name)
	for row, cell := range column.cells {
		width := textWidth(cell)
		switch {
		case c.Null[row]:
			column.cells[row] = "--"
		case c.Type.Numeric():
			column.cells[row] = latexNumber(cell)
			if strings.Contains(cell, "e") {
				width += powerWidth - letterWidth // The exponent is set smaller.
			}
		default:
			column.cells[row] = escapeLaTeX(cell)
		}
		widest = max(widest, width)
	}
	column.width = widest + columnGap
	return column
}

func textWidth(text string) (points float64) {
	for _, r := range text {
		switch {
		case strings.ContainsRune(" .,:;il", r):
			points += narrowWidth
		case unicode.IsUpper(r) || strings.ContainsRune("mw-+=<>%&#@", r):
			points += capitalWidth
		default:
			points += letterWidth
		}
	}
	return points
}

// blocks deals the values to tabulars of at most a width. Each has the keys, and at least one value.
func blocks(keys, values []latexColumn, width float64) (dealt [][]latexColumn) {
	block := slices.Clone(keys)
	for _, next := range values {
		needed := next.width - columnGap
		for _, c := range block {
			needed += c.width
		}
		if width > 0 && needed > width && len(block) > len(keys) {
			dealt = append(dealt, block)
			block = slices.Clone(keys)
		}
		block = append(block, next)
	}
	return append(dealt, block)
}

func writeTabular(w io.Writer, columns []latexColumn, rows int) {
	across := func(separator string, part func(latexColumn) string) string {
		parts := make([]string, len(columns))
		for i, c := range columns {
			parts[i] = part(c)
		}
		return strings.Join(parts, separator)
	}
	fmt.Fprintf(w, "\\begin{tabular}{@{}%s@{}}\n", across("", func(c latexColumn) string { return c.alignment }))
	fmt.Fprintf(w, "\\toprule\n%s \\\\\n\\midrule\n", across(" & ", func(c latexColumn) string { return c.name }))
	for row := range rows {
		fmt.Fprintf(w, "%s \\\\\n", across(" & ", func(c latexColumn) string { return c.cells[row] }))
	}
	fmt.Fprint(w, "\\bottomrule\n\\end{tabular}\n")
}

// latexNumber gives a number a true minus sign, and a power of ten in place of Go's exponent.
func latexNumber(number string) string {
	number = strings.TrimPrefix(number, "+")
	if sign, infinite := strings.CutSuffix(number, "Inf"); infinite {
		return "$" + sign + `\infty$`
	}
	if mantissa, exponent, scaled := strings.Cut(number, "e"); scaled {
		power, _ := strconv.Atoi(exponent) // Go wrote it.
		return fmt.Sprintf(`$%s\times10^{%d}$`, mantissa, power)
	}
	if strings.HasPrefix(number, "-") {
		return "$" + number + "$"
	}
	return number
}

// latexSpellings has the characters that LaTeX would obey, or set as another character.
var latexSpellings = map[rune]string{
	'#': `\#`, '$': `\$`, '%': `\%`, '&': `\&`, '_': `\_`, '{': `\{`, '}': `\}`,
	'\\': `\textbackslash{}`, '^': `\textasciicircum{}`, '~': `\textasciitilde{}`,
	'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'"': `\texttt{\char34}`, '\'': `\textquotesingle{}`, '`': `\textasciigrave{}`,
	// At the start of a row, these would belong to the command before it.
	'[': `{[}`, '*': `{*}`,
}

// mathSymbols has the characters of formulas, which pdfLaTeX refuses in text.
var mathSymbols = map[rune]string{
	'α': `\alpha`, 'β': `\beta`, 'γ': `\gamma`, 'δ': `\delta`, 'ε': `\varepsilon`, 'ζ': `\zeta`, 'η': `\eta`,
	'θ': `\theta`, 'ι': `\iota`, 'κ': `\kappa`, 'λ': `\lambda`, 'μ': `\mu`, 'ν': `\nu`, 'ξ': `\xi`, 'ο': `o`,
	'π': `\pi`, 'ρ': `\rho`, 'ς': `\varsigma`, 'σ': `\sigma`, 'τ': `\tau`, 'υ': `\upsilon`, 'φ': `\varphi`,
	'χ': `\chi`, 'ψ': `\psi`, 'ω': `\omega`, 'ϵ': `\epsilon`, 'ϕ': `\phi`,
	'Γ': `\Gamma`, 'Δ': `\Delta`, 'Θ': `\Theta`, 'Λ': `\Lambda`, 'Ξ': `\Xi`, 'Π': `\Pi`, 'Σ': `\Sigma`,
	'Υ': `\Upsilon`, 'Φ': `\Phi`, 'Ψ': `\Psi`, 'Ω': `\Omega`,
	'−': `-`, '≤': `\leq`, '≥': `\geq`, '≠': `\neq`, '≈': `\approx`, '∞': `\infty`, '√': `\surd`,
	'∂': `\partial`, '∇': `\nabla`, '∈': `\in`, 'ℓ': `\ell`, '′': `'`,
}

func escapeLaTeX(text string) string {
	var escaped strings.Builder
	var previous rune
	for _, r := range text {
		if r == previous && (r == '-' || r == ',') { // Two of them would become a dash, or a quotation mark.
			escaped.WriteString(`\kern0pt`)
		}
		previous = r
		if spelling, ok := latexSpellings[r]; ok {
			escaped.WriteString(spelling)
		} else if symbol, ok := mathSymbols[r]; ok {
			escaped.WriteString("${" + symbol + "}$")
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
