package results

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A column of numbers is summarized in two parts. The large rows decide the first, and all rows count alike in the
// second. A weighted mean gives each row its own weight, so that it notices values that move between rows.
const (
	linearSummary      = "nulls %d, min %g, max %g, mean %g, weighted %g"
	logarithmicSummary = "unit %g, mean %g, weighted %g"
	summarySeparator   = "; log: "
)

var statistics = [4]string{"min", "max", "mean", "weighted mean"}

func rowWeight(row int) float64 { return 2 * math.Mod(float64(row+1)*math.Phi, 1) }

func summarize(c *Column) string {
	if !c.Type.Numeric() {
		sum := sha256.New()
		for row := range c.Len() {
			sum.Write(c.spell(row))
		}
		return fmt.Sprintf("digest %x", sum.Sum(nil)[:8])
	}
	nulls, s := 0, [4]float64{math.Inf(1), math.Inf(-1)}
	for row := range c.Len() {
		if c.Null[row] {
			nulls++
			continue
		}
		x := c.Number(row)
		s = [4]float64{min(s[0], x), max(s[1], x), s[2] + x, s[3] + rowWeight(row)*x}
	}
	if nulls == c.Len() {
		return "all null"
	}
	count := float64(c.Len() - nulls)
	summary := fmt.Sprintf(eightDigits(linearSummary), nulls, s[0], s[1], s[2]/count, s[3]/count)
	if unit := logUnit(c); unit > 0 {
		means := logMeans(c, unit)
		summary += summarySeparator + fmt.Sprintf(eightDigits(logarithmicSummary), unit, means[0], means[1])
	}
	return summary
}

func eightDigits(format string) string { return strings.ReplaceAll(format, "%g", "%.8g") }

// spell writes a value of text or truth for a digest.
func (c *Column) spell(row int) []byte {
	switch {
	case c.Null[row]:
		return []byte{0}
	case c.Type == Text:
		return append(binary.AppendUvarint([]byte{1}, uint64(len(c.Texts[row]))), c.Texts[row]...)
	}
	return binary.AppendVarint([]byte{2}, c.Ints[row])
}

// logUnit is the size below which a column's rows may be mostly rounding, as a power of ten. It is 0 if the rows
// are all so near the largest that the linear summary sees them.
func logUnit(c *Column) float64 {
	var sizes []float64
	for row := range c.Len() {
		if size := math.Abs(c.Number(row)); size > 0 {
			sizes = append(sizes, size)
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	lowerQuartile, largest := sizes[(len(sizes)-1)/4], sizes[len(sizes)-1]
	if lowerQuartile >= largest/10 {
		return 0
	}
	// At the default tolerance, these allow a row to be off by the column's noise, by float32's rounding of numbers
	// up to 1, and by what the linear summary would allow if the lower quartile were the largest row.
	unit := max(1e3*c.Noise, 1e-4*min(1, largest), lowerQuartile/100)
	return math.Pow10(int(math.Ceil(math.Log10(unit))))
}

// logMeans returns the plain and the weighted mean of asinh(x/unit). A relative change in all rows above the unit
// moves them by about that much.
func logMeans(c *Column, unit float64) [2]float64 {
	var plain, weighted, count, weights float64
	for row := range c.Len() {
		if y := math.Asinh(c.Number(row) / unit); !c.Null[row] && !math.IsInf(y, 0) {
			plain += y
			weighted += rowWeight(row) * y
			count++
			weights += rowWeight(row)
		}
	}
	return [2]float64{plain / count, weighted / weights}
}

// compareSummary says how a column, which may be nil, differs from its summary in a lock.
func compareSummary(locked string, c *Column, tolerance float64) string {
	if c == nil {
		return fmt.Sprintf("it was (%s) and is (gone)", locked)
	}
	was, logarithmic, _ := strings.Cut(locked, summarySeparator)
	is, _, _ := strings.Cut(summarize(c), summarySeparator)
	if difference := compareLinear(was, is, tolerance, c.Noise); difference != "" || logarithmic == "" {
		return difference
	}
	return compareLogarithmic(logarithmic, c, tolerance)
}

// compareLinear allows a relative error in each statistic, or in a hundredth of the column's size where a statistic is smaller.
func compareLinear(was, is string, tolerance, noise float64) string {
	if was == is {
		return ""
	}
	var nulls [2]int
	var s [2][4]float64
	for i, summary := range []string{was, is} {
		_, err := fmt.Sscanf(summary, linearSummary, &nulls[i], &s[i][0], &s[i][1], &s[i][2], &s[i][3])
		if err != nil || nulls[i] != nulls[0] {
			return fmt.Sprintf("it was (%s) and is (%s)", was, is)
		}
	}
	size := max(math.Abs(s[0][0]), math.Abs(s[0][1]))
	for i, name := range statistics {
		a, b := s[0][i], s[1][i]
		near := math.Abs(a-b) <= tolerance*max(math.Abs(a), size/100)+noise && !math.IsInf(size, 0)
		if cmp.Compare(a, b) != 0 && !near {
			return fmt.Sprintf("its %s was %g and is %g", name, a, b)
		}
	}
	return ""
}

func compareLogarithmic(locked string, c *Column, tolerance float64) string {
	var unit float64
	var was [2]float64
	if _, err := fmt.Sscanf(locked, logarithmicSummary, &unit, &was[0], &was[1]); err != nil {
		return fmt.Sprintf("its summary (%s) is damaged", locked)
	}
	for i, is := range logMeans(c, unit) {
		written := 1e-7 * math.Abs(is) // The lock has eight digits.
		if !(math.Abs(is-was[i]) <= tolerance+c.Noise/unit+written) {
			return fmt.Sprintf("its smaller rows differ: their logarithmic %s was %g and is %.8g", statistics[2+i], was[i], is)
		}
	}
	return ""
}
