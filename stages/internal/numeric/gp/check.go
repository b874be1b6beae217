package gp

import (
	"fmt"
	"math"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Contradiction says that the derivatives given for an input are not the slopes of the values.
type Contradiction struct {
	Input int
	// Belongs is the input whose slopes they do match, or Input if there is none. They are then Factor times its own.
	Belongs int
	Factor  float64
}

// Contradictions is the error for gradients that contradict the values.
type Contradictions []Contradiction

func (c Contradictions) Error() string {
	return fmt.Sprintf("the derivatives in %d inputs contradict the values", len(c))
}

// A fit to the values alone gives slopes to hold the derivatives against. They are rough, so the margins are wide.
const (
	// checkedValues is enough rows for those slopes, and leastDerivatives the fewest that are worth comparing.
	checkedValues    = 300
	leastDerivatives = 5
	// A difference counts only if, over an input's range, it comes to so many of that fit's left-out errors.
	errorsApart = 8
	// A factor must also be further from 1 than factorMargin, plus scatterMargin times the scatter about it.
	factorMargin, scatterMargin = 0.2, 4
	// Derivatives match another input if they are so many times nearer to its slopes than its own, and than zero.
	timesNearer = 3
)

// check returns Contradictions, or nil if there are none or the values alone tell too little.
func check(par linalg.Parallel, s *sample, scaling Scaling) error {
	values, _ := s.values().part(checkedValues)
	// Tuning makes left-out errors look smaller than they are, the more so the fewer rows it has for each parameter.
	free := 2*s.z.Cols + 3 // a length and a warp for each input; the values' warp, noise and amplitude
	overfit := float64(free) / float64(values.z.Rows)
	if overfit >= 1 {
		return nil
	}
	// Clipped values draw a bend so steep that the slopes beside them are wild.
	t := tuner{par: par, sample: values, family: rkhs.Matern52, straight: values.isClipped()}
	fit, err := t.fit(t.explore())
	if err != nil {
		return err
	}
	fitted, _ := fit.fitted.at(par, s.z)
	c := checker{
		slopes: fitted.T().Clone(), given: s.targets.T().Clone(), spans: scaling.Spans,
		limit: errorsApart * (1 + overfit) * (1 + overfit) * math.Sqrt(fit.valueError),
	}
	var found Contradictions
	for input := range s.z.Cols {
		own := c.compare(input, input)
		if !(own.distance > c.limit) {
			continue
		}
		belongs := c.home(input)
		isMultiple := (math.Abs(own.factor-1)-factorMargin)*own.size-scatterMargin*own.scatter > c.limit
		if isMultiple || belongs != input {
			found = append(found, Contradiction{scaling.Columns[input], scaling.Columns[belongs], own.factor})
		}
	}
	if found == nil {
		return nil
	}
	return found
}

// A checker holds fitted slopes and given derivatives, each with a row of values and then a row for each input.
type checker struct {
	slopes, given matrix
	spans         []float64
	limit         float64 // the least distance that counts
}

// home returns the input that the derivatives given for one match best, among those whose own do not match them.
// If there is none, it returns that one.
func (c checker) home(given int) int {
	home, nearest := given, math.Inf(1)
	for input := range c.spans {
		own, other := c.compare(input, input), c.compare(input, given)
		matches := own.distance > c.limit && timesNearer*other.distance < min(own.distance, other.size)
		relative := other.distance / other.size
		if matches && relative < nearest {
			home, nearest = input, relative
		}
	}
	return home
}

// A comparison of derivatives with slopes. All but the factor are root mean squares.
type comparison struct {
	size     float64 // of the slopes
	distance float64 // between the two
	factor   float64 // on the slopes that brings them nearest
	scatter  float64 // the distance that then remains
}

// compare reads the derivatives given for one input as those of an input. If they are too few, the sizes are NaN.
func (c checker) compare(input, given int) comparison {
	slopes := c.slopes.Row(1 + input)
	unit := c.spans[input] / c.spans[given]
	var count, ofSlopes, ofDerivatives, ofBoth float64
	for i, derivative := range c.given.Row(1 + given) {
		if math.IsNaN(derivative) {
			continue
		}
		derivative *= unit
		count++
		ofSlopes += slopes[i] * slopes[i]
		ofDerivatives += derivative * derivative
		ofBoth += slopes[i] * derivative
	}
	if count < leastDerivatives {
		count = math.NaN()
	}
	root := func(squares float64) float64 { return math.Sqrt(max(0, squares) / count) }
	factor := ofBoth / ofSlopes
	return comparison{
		size: root(ofSlopes), distance: root(ofSlopes - 2*ofBoth + ofDerivatives),
		factor: factor, scatter: root(ofDerivatives - factor*ofBoth),
	}
}
