package zerocost

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/mat"

	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// NASWOT is the log-determinant of a matrix that counts, for each two rows, the ReLUs on which they agree.

// codes holds each row's binary code in one block: a bit for each unit of a ReLU's input, set where that is positive.
type codes struct {
	inputs []graph.ReLUInput
	words  [][]uint64 // for each input, row after row
}

const wordBits = 64

func wordsOf(input graph.ReLUInput) int { return (input.Size + wordBits - 1) / wordBits }

func newCodes(inputs []graph.ReLUInput, rows int) codes {
	c := codes{inputs: inputs}
	for _, input := range inputs {
		c.words = append(c.words, make([]uint64, rows*wordsOf(input)))
	}
	return c
}

func (c codes) of(input, row int) []uint64 {
	count := wordsOf(c.inputs[input])
	return c.words[input][row*count:][:count]
}

// record is a graph.BlockCall's AtReLU.
func (c codes) record(input, row int, value []float32) {
	code := c.of(input, row)
	for i := range code {
		var word uint64
		for _, x := range value[i*wordBits : min(len(value), (i+1)*wordBits)] {
			word = word<<1 | isPositive(x)
		}
		code[i] = word
	}
}

// isPositive is 1 or 0. It has no branch, as the processor could not predict one.
// The bits of a positive number have no sign, and negating them as an integer sets it.
func isPositive(x float32) uint64 {
	b := math.Float32bits(x)
	return uint64(-b &^ b >> 31)
}

// patterns counts, for each two rows, the ReLUs at which both are on or both are off.
type patterns struct{ agreements *mat.SymDense }

func newPatterns(rows int) patterns { return patterns{mat.NewSymDense(rows, nil)} }

func (p patterns) add(par linalg.Parallel, c codes) {
	for index, input := range c.inputs {
		par.For(p.agreements.SymmetricDim(), func(i int) {
			for j := range i + 1 {
				agreeing := input.Size - hammingDistance(c.of(index, i), c.of(index, j))
				p.agreements.SetSym(i, j, p.agreements.At(i, j)+float64(input.ReLUs*agreeing))
			}
		})
	}
}

func hammingDistance(a, b []uint64) (distance int) {
	b = b[:len(a)]
	for i, word := range a {
		distance += bits.OnesCount64(word ^ b[i])
	}
	return distance
}

// logDeterminant is −Inf if the matrix is singular, as it is when no ReLU tells some two rows apart.
func (p patterns) logDeterminant() float64 {
	// Rounding can leave a singular matrix a tiny pivot, and then its condition number is near 1e16.
	const singular = 1e14
	var factor mat.Cholesky
	if !factor.Factorize(p.agreements) || factor.Cond() > singular {
		return math.Inf(-1)
	}
	return factor.LogDet()
}
