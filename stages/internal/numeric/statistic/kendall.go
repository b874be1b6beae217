package statistic

import "math"

// Kendall is τ-b, in O(n log n).
func Kendall(x, y Ranking) float64 { return total(countsByPoint(x, y)).tau() }

// pairCounts are the three sums over pairs of points that make τ-b.
type pairCounts struct {
	excess           float64 // of concordant pairs over discordant ones
	untiedX, untiedY float64 // the pairs that differ in x, and in y
}

func (p pairCounts) tau() float64 { return p.excess / math.Sqrt(p.untiedX*p.untiedY) }

func (p pairCounts) plus(times float64, q pairCounts) pairCounts {
	return pairCounts{p.excess + times*q.excess, p.untiedX + times*q.untiedX, p.untiedY + times*q.untiedY}
}

// total adds up the points' counts, in which each pair appears twice.
func total(byPoint []pairCounts) (whole pairCounts) {
	for _, ofPoint := range byPoint {
		whole = whole.plus(0.5, ofPoint)
	}
	return whole
}

// countsByPoint returns, for each point in order of rising x, the counts of the pairs that it is in.
func countsByPoint(x, y Ranking) []pairCounts {
	n := len(x.order)
	levels := Arranged(y.levels(), x.order)
	seen := newTally(len(y.ends))
	byPoint := make([]pairCounts, n)
	// A point's excess is its balance against the points at a smaller x, less that against those at a larger one.
	// The latter is its balance against all the points, less that against those up to its own x.
	for start, tied := range x.ties {
		end := start + len(tied)
		for point := start; point < end; point++ {
			byPoint[point].excess = seen.balance(levels[point])
			byPoint[point].untiedX = float64(n - len(tied))
		}
		for point := start; point < end; point++ {
			seen.add(levels[point])
		}
		if len(tied) == 1 { // A point adds nothing to its own balance.
			byPoint[start].excess *= 2
			continue
		}
		for point := start; point < end; point++ {
			byPoint[point].excess += seen.balance(levels[point])
		}
	}
	for point, level := range levels {
		below := 0
		if level > 0 {
			below = y.ends[level-1]
		}
		above := n - y.ends[level]
		byPoint[point].excess -= float64(below - above)
		byPoint[point].untiedY = float64(below + above)
	}
	return byPoint
}

// A tally counts points by their levels, in O(log n) for each change or question.
type tally struct {
	added int
	at    []int32
	// tree is a Fenwick tree: element i counts as many levels below i as its lowest set bit says.
	tree []int32
}

func newTally(levels int) *tally {
	return &tally{at: make([]int32, levels), tree: make([]int32, levels+1)}
}

func (t *tally) add(level int) {
	t.added++
	t.at[level]++
	for i := level + 1; i < len(t.tree); i += i & -i {
		t.tree[i]++
	}
}

// balance is the number of points below a level, less the number above it.
func (t *tally) balance(level int) float64 {
	below := 0
	for i := level; i > 0; i &= i - 1 {
		below += int(t.tree[i])
	}
	above := t.added - below - int(t.at[level])
	return float64(below - above)
}
