package plot

import (
	"cmp"
	"math"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

// An extent is the least and the greatest of some numbers.
type extent struct{ low, high float64 }

var noExtent = extent{math.Inf(1), math.Inf(-1)}

// with returns the extent that also covers those of the values that are finite.
func (e extent) with(values ...float64) extent {
	for _, x := range values {
		if !math.IsInf(x, 0) {
			e = extent{min(e.low, x), max(e.high, x)}
		}
	}
	return e
}

// drawable leaves room for arithmetic on a value, such as the distance to another.
func drawable(x float64, log bool) bool { return math.Abs(x) < 1e300 && (!log || x > 1e-300) }

// An axis maps values to shares of a length.
type axis struct {
	label tex.Text
	ends  extent // on a log scale, as powers of ten
	log   bool
	// names, if there are any, are those of the places 0, 1, …. Words, unlike numbers, cannot be guessed from their
	// neighbours, so the layout makes room for all of them if it can.
	names []tex.Text
	words bool
}

func (a *axis) scaled(x float64) float64 {
	if a.log {
		return math.Log10(max(0, x))
	}
	return x
}

func (a *axis) unscaled(x float64) float64 {
	if a.log {
		return math.Pow(10, x)
	}
	return x
}

// share is how far along the axis a value lies.
func (a *axis) share(x float64) float64 {
	if a.ends.low == a.ends.high {
		return 0.5
	}
	return (a.scaled(x) - a.ends.low) / (a.ends.high - a.ends.low)
}

// span makes the axis end at the ends of the data.
func (a *axis) span(data extent, log bool) {
	a.log = log
	a.ends = extent{a.scaled(data.low), a.scaled(data.high)}
}

// cover makes the axis a little longer than the data, so that no mark lies on its edge.
func (a *axis) cover(data extent, log bool) {
	const airShare, rounding = 0.04, 1e-12
	a.span(data, log)
	air := airShare * (a.ends.high - a.ends.low)
	switch {
	case log && air < rounding*max(1, math.Abs(a.ends.low)):
		air = math.Log10(2)
	case air <= rounding*math.Abs(a.ends.low):
		air = cmp.Or(math.Abs(a.ends.low)/10, 1)
	}
	a.ends = extent{a.ends.low - air, a.ends.high + air}
}

// name makes an axis of named places.
func (a *axis) name(names []tex.Text, words bool) {
	a.names, a.words = names, words
	a.span(extent{-0.5, float64(len(names)) - 0.5}, false)
}

// labelByDefault gives the axis a label if the user gave none.
func (a *axis) labelByDefault(label tex.Text) {
	if a.label == nil {
		a.label = label
	}
}
