package plot

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

// A tick marks a share of an axis. A minor one has no label.
type tick struct {
	share float64
	label tex.Box
	minor bool
}

// A room says how much of an axis' length a tick's label takes.
type room func(label tex.Box) vg.Length

func sideBySide(label tex.Box) vg.Length { return label.Width + smallType }
func stacked(label tex.Box) vg.Length    { return max(smallType, label.Height()-1) }
func slanting(label tex.Box) vg.Length   { return stacked(label) * math.Sqrt2 }

// mostSteps is how many steps between labelled numbers a long axis may have.
const mostSteps = 7

// ticks returns as many as fit along an axis of the given length.
func (a *axis) ticks(length vg.Length, needs room) []tick {
	if a.words {
		return a.namedTicks(length, needs)
	}
	// Numbers read better with some air between them, and more if the reader can guess those left out.
	withAir := func(lines vg.Length) room {
		return func(label tex.Box) vg.Length { return max(needs(label), lines*smallType) }
	}
	if a.names != nil {
		return a.namedTicks(length, withAir(1.25))
	}
	airy := withAir(2)
	ticks := a.numberTicks(mostSteps)
	for steps := mostSteps - 1; steps > 1 && !fit(ticks, length, airy); steps-- {
		if fewer := a.numberTicks(steps); len(majors(fewer)) >= 2 {
			ticks = fewer
		}
	}
	// Where no coarser step has two labels, some of these lose theirs.
	for every := 2; !fit(ticks, length, airy); every++ {
		if sparse := labelEvery(every, ticks); fit(sparse, length, airy) {
			return sparse
		}
	}
	return ticks
}

func labelEvery(every int, ticks []tick) []tick {
	sparse := majors(ticks)
	for i := range sparse {
		if i%every != 0 {
			sparse[i] = tick{share: sparse[i].share, minor: true}
		}
	}
	return sparse
}

func majors(ticks []tick) []tick {
	return slices.DeleteFunc(slices.Clone(ticks), func(t tick) bool { return t.minor })
}

func fit(ticks []tick, length vg.Length, needs room) bool {
	labelled := majors(ticks)
	for i := 1; i < len(labelled); i++ {
		before, after := labelled[i-1], labelled[i]
		if vg.Length(after.share-before.share)*length < (needs(before.label)+needs(after.label))/2 {
			return false
		}
	}
	return true
}

// namedTicks labels every place, or every second, and so on until they fit.
func (a *axis) namedTicks(length vg.Length, needs room) []tick {
	every := max(1, int(vg.Length(len(a.names))*smallType/max(length, smallType)))
	for {
		var ticks []tick
		for i := 0; i < len(a.names); i += every {
			ticks = append(ticks, tick{share: a.share(float64(i)), label: small(a.names[i])})
		}
		if fit(ticks, length, needs) {
			return ticks
		}
		every += 1 + every/10
	}
}

// numberTicks labels round numbers, with at most so many steps between them.
func (a *axis) numberTicks(steps int) (ticks []tick) {
	var labelled, minor []float64
	switch {
	case !a.log:
		labelled = multiples(a.ends, steps)
	case a.ends.high-a.ends.low < 0.8: // So short an axis may hold no power of ten.
		labelled = multiples(extent{a.unscaled(a.ends.low), a.unscaled(a.ends.high)}, steps)
	default:
		labelled, minor = powers(a.ends, steps)
	}
	exponents := slices.ContainsFunc(labelled, needsExponent)
	for _, x := range labelled {
		ticks = append(ticks, tick{share: a.share(x), label: small(number(x, 14, exponents))})
	}
	for _, x := range minor {
		ticks = append(ticks, tick{share: a.share(x), minor: true})
	}
	return ticks
}

// multiples returns those of 1, 2 or 5 times a power of ten that lie within the ends.
func multiples(ends extent, steps int) (values []float64) {
	length := ends.high - ends.low
	step := math.Pow(10, math.Floor(math.Log10(length/float64(steps))))
	if step == 0 {
		return []float64{ends.low}
	}
	for _, factor := range []float64{2, 2.5, 2} {
		if length/step > float64(steps) {
			step *= factor
		}
	}
	for k := math.Ceil(ends.low / step); k*step <= ends.high && len(values) <= steps; k++ {
		values = append(values, k*step)
	}
	return values
}

// powers labels powers of ten, and 2 and 5 times them if the steps allow. The ends are exponents.
func powers(ends extent, steps int) (labelled, minor []float64) {
	decades := ends.high - ends.low
	every := int(math.Ceil(decades / float64(steps)))
	inThirds := 3*decades <= float64(steps)
	for power := int(math.Floor(ends.low)); float64(power) <= ends.high; power++ {
		for digit := 1; digit < 10 && (digit == 1 || every == 1); digit++ {
			x := float64(digit) * math.Pow10(power)
			switch {
			case math.Log10(x) < ends.low || math.Log10(x) > ends.high:
			case digit == 1 && power%every == 0, inThirds && (digit == 2 || digit == 5):
				labelled = append(labelled, x)
			default:
				minor = append(minor, x)
			}
		}
	}
	return labelled, minor
}

func needsExponent(x float64) bool { return x != 0 && (math.Abs(x) < 0.99e-3 || math.Abs(x) >= 1e6) }

// number writes at most so many digits, perhaps as a multiple of a power of ten.
func number(x float64, digits int, exponent bool) tex.Text {
	withMinus := func(text string) string { return strings.Replace(text, "-", "−", 1) }
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	if rounded == 0 {
		return tex.Plain("0") // It may be −0.
	}
	if !exponent || math.IsInf(rounded, 0) {
		return tex.Plain(withMinus(strconv.FormatFloat(rounded, 'f', -1, 64)))
	}
	mantissa, padded, _ := strings.Cut(strconv.FormatFloat(rounded, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(padded)
	base := withMinus(mantissa) + "×10"
	if mantissa == "1" {
		base = "10"
	}
	return slices.Concat(tex.Plain(base), tex.Superscript(withMinus(strconv.Itoa(power))))
}
