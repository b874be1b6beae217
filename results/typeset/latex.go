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

// pageLines is how many lines of rows fit on an article's page, below a heading of several lines.
const pageLines = 36

// LaTeX writes a tabular that needs the package booktabs. If it is wider than so many inches, long names are
// broken over lines, and then it goes on in further tabulars that repeat the keys. So it does after a page of rows,
// since a page can end only between two tabulars. A width of 0 is no limit of either kind.
func LaTeX(w io.Writer, t *results.Table, inches float64) (tabulars int, err error) {
	columns := make([]latexColumn, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = newLatexColumn(c)
	}
	keys := max(0, slices.IndexFunc(t.Columns, func(c *results.Column) bool { return !c.Key }))
	width := inches * pointsPerInch
	dealt := blocks(columns[:keys], columns[keys:], width)
	if len(dealt) > 1 {
		for i := range columns {
			columns[i].breakName()
		}
		dealt = blocks(columns[:keys], columns[keys:], width)
	}

	out := bufio.NewWriter(w)
	for _, block := range dealt {
		rowsOnAPage := max(1, t.Len())
		if width > 0 {
			rowsOnAPage = max(1, pageLines/wrapLastColumn(block, width))
		}
		for first := 0; first == 0 || first < t.Len(); first += rowsOnAPage {
			if tabulars > 0 {
				fmt.Fprint(out, "\n\\medskip\n")
			}
			writeTabular(out, block, first, min(t.Len(), first+rowsOnAPage))
			tabulars++
		}
	}
	return tabulars, out.Flush()
}

// A latexColumn is a column whose cells are in LaTeX's notation.
type latexColumn struct {
	alignment string
	name      []string // its lines, not yet escaped
	cells     []string
	cellWidth float64 // in points, roughly
}

func newLatexColumn(c *results.Column) latexColumn {
	column := latexColumn{alignment: "l", name: []string{oneLine(c.Name)}, cells: plainCells(c)}
	if c.Type.Numeric() {
		column.alignment = "r"
	}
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
		column.cellWidth = max(column.cellWidth, width)
	}
	return column
}

// breakName breaks the name after underscores, so that it is no wider than the cells or than its longest word.
func (c *latexColumn) breakName() {
	words := strings.SplitAfter(c.name[0], "_")
	c.name = words
	room := c.width()
	c.name = []string{""}
	for _, word := range words {
		if line := &c.name[len(c.name)-1]; textWidth(*line+word) <= room {
			*line += word
		} else {
			c.name = append(c.name, word)
		}
	}
}

func (c *latexColumn) width() float64 {
	widest := c.cellWidth
	for _, line := range c.name {
		widest = max(widest, textWidth(line))
	}
	return widest
}

func (c *latexColumn) heading() string {
	lines := make([]string, len(c.name))
	for i, line := range c.name {
		lines[i] = escapeLaTeX(line)
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return fmt.Sprintf(`\begin{tabular}[b]{@{}%s@{}}%s\end{tabular}`, c.alignment, strings.Join(lines, `\\`))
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
		needed := next.width()
		for _, c := range block {
			needed += c.width() + columnGap
		}
		if width > 0 && needed > width && len(block) > len(keys) {
			dealt = append(dealt, block)
			block = slices.Clone(keys)
		}
		block = append(block, next)
	}
	return append(dealt, block)
}

// narrowestText is the least width, in points, to which text is wrapped. It holds a long word.
const narrowestText = 72

// breakable lets a line end after the marks that set apart the words of a name or a path.
var breakable = strings.NewReplacer(
	`\_`, `\_\allowbreak{}`, `\textbar{}`, `\textbar{}\allowbreak{}`, `/`, `/\allowbreak{}`)

// wrapLastColumn breaks text over lines if its tabular is too wide, which blocks allows only to a single value.
// It returns about how many lines the tallest row has.
func wrapLastColumn(block []latexColumn, width float64) (lines int) {
	if len(block) == 0 {
		return 1
	}
	last := &block[len(block)-1]
	room := width
	for _, c := range block[:len(block)-1] {
		room -= c.width() + columnGap
	}
	room = max(room, narrowestText)
	if last.alignment != "l" || last.cellWidth <= room {
		return 1
	}
	for row, cell := range last.cells {
		last.cells[row] = fmt.Sprintf(`\parbox[t]{%.0fpt}{\raggedright %s\strut}`, room, breakable.Replace(cell))
	}
	return int(last.cellWidth/room) + 2 // Ragged lines are not full.
}

// writeTabular writes the rows from first up to end.
func writeTabular(w io.Writer, columns []latexColumn, first, end int) {
	across := func(separator string, part func(latexColumn) string) string {
		parts := make([]string, len(columns))
		for i, c := range columns {
			parts[i] = part(c)
		}
		return strings.Join(parts, separator)
	}
	fmt.Fprintf(w, "\\begin{tabular}{@{}%s@{}}\n", across("", func(c latexColumn) string { return c.alignment }))
	fmt.Fprintf(w, "\\toprule\n%s \\\\\n\\midrule\n", across(" & ", func(c latexColumn) string { return c.heading() }))
	for row := first; row < end; row++ {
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
