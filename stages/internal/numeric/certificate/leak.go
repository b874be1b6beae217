package certificate

import (
	"crypto/sha256"
	"maps"
	"math"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Leaked counts the test rows that equal a training row, if there are more of them than chance explains.
// Otherwise it is zero.
//
// Independent rows of coarse features are often equal. A test row then has a twin among the training rows
// about as often as a training row has.
func Leaked(train, test data.Examples) int {
	train, _ = train.Distinct()
	trained, tested := contents(train), contents(test)
	var seen, twinned int // the test rows, and the training rows, that have a twin among the training rows
	for content, count := range trained {
		seen += tested[content]
		if count > 1 {
			twinned += count
		}
	}
	n, m := float64(train.Len()), float64(test.Len())
	expected := m * float64(twinned+1) / n
	const deviations = 5 // so that independent rows are all but never refused
	byChance := expected + deviations*math.Sqrt(expected*(1+m/n))
	// A few rows cannot pass that margin, yet may be the same file twice, or all be copies of rows that never repeat.
	allCopies := maps.Equal(trained, tested) || twinned == 0 && seen == test.Len()
	if float64(seen) > byChance || allCopies {
		return seen
	}
	return 0
}

// contents counts the rows by their features and target.
func contents(examples data.Examples) map[[sha256.Size]byte]int {
	counts := map[[sha256.Size]byte]int{}
	row := make([]float32, examples.Inputs.Width+1)
	for i := range examples.Len() {
		data.Read(examples, i, 1, row[1:])
		row[0] = float32(examples.Targets[i])
		counts[sha256.Sum256(linalg.AsBytes(row))]++
	}
	return counts
}
