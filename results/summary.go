package results

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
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

// rowWeight is spread evenly over [0, 2), and the golden ratio keeps it from repeating with any sweep.
func rowWeight(row int) float64 {
	_, fraction := math.Modf(float64(row+1) * math.Phi)
	return 2 * fraction
}

func summarize(c *streamedColumn) string {
	if !c.Type.Numeric() {
		return digestOf(c)
	}
	lowest, highest := math.Inf(1), math.Inf(-1)
	var sum, weighted, count float64
	var sizes octaves
	for row, x := range c.numbers {
		lowest, highest = min(lowest, x), max(highest, x)
		sum += x
		weighted += rowWeight(row) * x
		count++
		sizes.add(x)
	}
	if count == 0 {
		return "all null"
	}
	nulls := c.table.Len - int(count)
	summary := fmt.Sprintf(eightDigits(linearSummary), nulls, lowest, highest, sum/count, weighted/count)
	if unit := logUnit(sizes.lowerQuartile(), max(-lowest, highest), c.Noise); unit > 0 {
		means := logMeans(c, unit)
		summary += summarySeparator + fmt.Sprintf(eightDigits(logarithmicSummary), unit, means[0], means[1])
	}
	return summary
}

func digestOf(c *streamedColumn) string {
	sum := sha256.New()
	var spelled []byte
	for part := range c.parts {
		for row := range part.Len() {
			spelled = part.spell(spelled[:0], row)
			sum.Write(spelled)
		}
	}
	return fmt.Sprintf("digest %x", sum.Sum(nil)[:8])
}

// octaves counts the numbers other than zero by their binary exponents.
type octaves struct {
	counts [1 << 11]int
	total  int
}

const mantissaBits = 52

func (o *octaves) add(x float64) {
	if x != 0 {
		o.counts[math.Float64bits(math.Abs(x))>>mantissaBits]++
		o.total++
	}
}

// lowerQuartile is that of their sizes, rounded down to a power of two.
func (o *octaves) lowerQuartile() float64 {
	below := (o.total - 1) / 4
	for exponent, count := range o.counts {
		below -= count
		if below < 0 {
			return math.Float64frombits(uint64(exponent) << mantissaBits)
		}
	}
	return 0
}

func eightDigits(format string) string { return strings.ReplaceAll(format, "%g", "%.8g") }

// spell appends a value of text or truth for a digest.
func (c *Column) spell(to []byte, row int) []byte {
	switch {
	case c.Null[row]:
		return append(to, 0)
	case c.Type == Text:
		return append(binary.AppendUvarint(append(to, 1), uint64(len(c.Texts[row]))), c.Texts[row]...)
	}
	return binary.AppendVarint(append(to, 2), c.Ints[row])
}

// logUnit is the size below which a column's rows may be mostly rounding, as a power of ten. It is 0 if the rows
// are all so near the largest that the linear summary sees them.
func logUnit(lowerQuartile, largest, noise float64) float64 {
	if lowerQuartile >= largest/10 {
		return 0
	}
	// At the default tolerance, these allow a row to be off by the column's noise, by float32's rounding of numbers
	// up to 1, and by what the linear summary would allow if the lower quartile were the largest row.
	unit := max(1e3*noise, 1e-4*min(1, largest), lowerQuartile/100)
	return math.Pow10(int(math.Ceil(math.Log10(unit))))
}

// logMeans returns the plain and the weighted mean of asinh(x/unit). A relative change in all rows above the unit
// moves them by about that much.
func logMeans(c *streamedColumn, unit float64) [2]float64 {
	var plain, weighted, count, weights float64
	for row, x := range c.numbers {
		if y := math.Asinh(x / unit); !math.IsInf(y, 0) {
			plain += y
			weighted += rowWeight(row) * y
			count++
			weights += rowWeight(row)
		}
	}
	return [2]float64{plain / count, weighted / weights}
}

// compareSummary says how a column, which may be nil, and its summary now differ from its summary in a lock.
func compareSummary(locked, now string, c *streamedColumn, tolerance float64) string {
	if c == nil {
		return fmt.Sprintf("it was (%s) and is (gone)", locked)
	}
	was, logarithmic, _ := strings.Cut(locked, summarySeparator)
	is, _, _ := strings.Cut(now, summarySeparator)
	difference := compareLinear(was, is, tolerance, c.Noise)
	if difference != "" || logarithmic == "" {
		return difference
	}
	return compareLogarithmic(logarithmic, c, tolerance)
}

// Allowance is how far two runs may differ in a number of a column whose largest size is given. The tolerance is
// relative. A number that happens to be near zero is allowed as much as one of a hundredth of that size.
func Allowance(number, largest, tolerance, noise float64) float64 {
	return tolerance*max(math.Abs(number), largest/100) + noise
}

// parseLinear reads a linear summary. The values are in the order of statistics.
func parseLinear(summary string) (nulls int, values [4]float64, ok bool) {
	_, err := fmt.Sscanf(summary, linearSummary, &nulls, &values[0], &values[1], &values[2], &values[3])
	return nulls, values, err == nil
}

func compareLinear(was, is string, tolerance, noise float64) string {
	if was == is {
		return ""
	}
	oldNulls, old, oldIsNumbers := parseLinear(was)
	newNulls, now, newIsNumbers := parseLinear(is)
	if !oldIsNumbers || !newIsNumbers || oldNulls != newNulls {
		return fmt.Sprintf("it was (%s) and is (%s)", was, is)
	}
	largest := max(math.Abs(old[0]), math.Abs(old[1]))
	for i, name := range statistics {
		near := math.Abs(old[i]-now[i]) <= Allowance(old[i], largest, tolerance, noise) && !math.IsInf(largest, 0)
		if cmp.Compare(old[i], now[i]) != 0 && !near {
			return fmt.Sprintf("its %s was %g and is %g", name, old[i], now[i])
		}
	}
	return ""
}

func compareLogarithmic(locked string, c *streamedColumn, tolerance float64) string {
	var unit float64
	var was [2]float64
	if _, err := fmt.Sscanf(locked, logarithmicSummary, &unit, &was[0], &was[1]); err != nil {
		return fmt.Sprintf("its summary (%s) is damaged", locked)
	}
	means := logMeans(c, unit)
	if c.err != nil {
		return c.err.Error()
	}
	for i, is := range means {
		written := 1e-7 * math.Abs(is) // The lock has eight digits.
		if !(math.Abs(is-was[i]) <= tolerance+c.Noise/unit+written) {
			return fmt.Sprintf("its smaller rows differ: their logarithmic %s was %g and is %.8g",
				statistics[2+i], was[i], is)
		}
	}
	return ""
}
