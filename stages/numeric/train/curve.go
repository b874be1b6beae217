package train

import (
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// gauss returns the nodes and weights of a Gauss–Legendre rule.
func gauss(order int, from, to float64) (nodes, weights []float64) {
	nodes, weights = make([]float64, order), make([]float64, order)
	quad.Legendre{}.FixedLocations(nodes, weights, from, to)
	return nodes, weights
}

// interpolation gives the weights that evaluate the polynomial through the nodes at t.
func interpolation(nodes []float64, t float64) []float64 {
	weights := slices.Repeat([]float64{1}, len(nodes))
	for j, node := range nodes {
		for k, other := range nodes {
			if k != j {
				weights[j] *= (t - other) / (node - other)
			}
		}
	}
	return weights
}

// integration gives the weights that integrate that polynomial over [0, to].
func integration(nodes []float64, to float64) []float64 {
	weights := make([]float64, len(nodes))
	times, rule := gauss((len(nodes)+1)/2, 0, to)
	for i, t := range times {
		floats.AddScaled(weights, rule[i], interpolation(nodes, t))
	}
	return weights
}

func weighted(weights []float64, values [][]float64) []float64 {
	sum := make([]float64, len(values[0]))
	linalg.Combine(nil, sum, nil, 1, weights, values)
	return sum
}

// pieceNodes are where a piece is sampled, as fractions of its length.
var pieceNodes, _ = gauss(5, 0, 1)

// A piece is a polynomial through samples of a vector function of time.
type piece struct {
	from, to float64
	samples  [][]float64
	before   []float64 // the curve's integral up to from
}

// upTo integrates the polynomial through the first count samples, over a fraction of the piece.
func (p piece) upTo(fraction float64, count int) []float64 {
	weights := integration(pieceNodes[:count], fraction)
	floats.Scale(p.to-p.from, weights)
	return weighted(weights, p.samples)
}

// A curve is consecutive pieces. It stands in for a function that costs more to evaluate.
type curve []piece

// extend adds one piece, through samples of f over [from, to].
func (c curve) extend(f func(t float64) []float64, from, to float64) curve {
	p := piece{from: from, to: to}
	for _, fraction := range pieceNodes {
		p.samples = append(p.samples, f(from+fraction*(to-from)))
	}
	p.before = make([]float64, len(p.samples[0]))
	if len(c) > 0 {
		p.before = c.integral(from)
	}
	return append(c, p)
}

// lastError estimates the error of an integral within the last piece, as what one sample less would change.
func (c curve) lastError() float64 {
	p, count := c[len(c)-1], len(pieceNodes)
	return floats.Distance(p.upTo(0.5, count), p.upTo(0.5, count-1), 2)
}

func (c curve) locate(t float64) (p piece, fraction float64) {
	p = c[sort.Search(len(c)-1, func(i int) bool { return t <= c[i].to })]
	return p, (t - p.from) / (p.to - p.from)
}

func (c curve) at(t float64) []float64 {
	p, fraction := c.locate(t)
	return weighted(interpolation(pieceNodes, fraction), p.samples)
}

// integral runs from the start of the first piece that the curve ever had.
func (c curve) integral(t float64) []float64 {
	p, fraction := c.locate(t)
	sum := p.upTo(fraction, len(pieceNodes))
	floats.Add(sum, p.before)
	return sum
}
