// Package certificate computes bounds that hold with a stated probability. Start at ClopperPearson.
// Package pacbayes builds on its KLInverse.
package certificate

import (
	"crypto/sha256"
	"maps"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// ClopperPearson is the largest error rate at which k or fewer errors on m rows have a chance of delta, rounded up.
func ClopperPearson(k, m int, delta float64) float64 {
	if k == m {
		return 1
	}
	return bisect(0, func(rate float64) bool { return mathext.RegIncBeta(float64(m-k), float64(k+1), 1-rate) > delta })
}

// Leaked counts the test rows that equal a training row, if there are more of them than chance explains.
// Otherwise it is zero.
//
// Independent rows of coarse features are often equal. A test row then has a twin among the training rows
// about as often as a training row has.
func Leaked(train, test data.Examples) int {
	train, _ = train.Distinct()
	trained, tested := contents(train), contents(test)
	var seen, twinned int
	for content, count := range trained {
		seen += tested[content]
		if count > 1 {
			twinned += count
		}
	}
	n, m := float64(train.Len()), float64(test.Len())
	expected := m * float64(twinned+1) / n
	const deviations = 5
	byChance := expected + deviations*math.Sqrt(expected*(1+m/n))
	if float64(seen) > byChance || maps.Equal(trained, tested) || twinned == 0 && seen == test.Len() {
		return seen
	}
	return 0
}

// contents counts the rows by their features and target.
func contents(examples data.Examples) map[[sha256.Size]byte]int {
	counts, row := map[[sha256.Size]byte]int{}, make([]float32, examples.Inputs.Width+1)
	for i := range examples.Len() {
		data.Read(examples, i, 1, row[1:])
		row[0] = float32(examples.Targets[i])
		counts[sha256.Sum256(linalg.Encode(row))]++
	}
	return counts
}
