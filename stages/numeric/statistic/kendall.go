package statistic

import "math"

// Kendall is τ-b, in O(n log n).
func Kendall(x, y Ranking) float64 { return newScatter(x, y).count(nil).tau() }

// pairCounts are the three sums over pairs of points that make τ-b.
type pairCounts struct {
	excess           float64 // of concordant pairs over discordant ones
	untiedX, untiedY float64 // the pairs that differ in x, and in y
}

func (p pairCounts) tau() float64 { return p.excess / math.Sqrt(p.untiedX*p.untiedY) }

// A scatter is points in order of rising x, ready to be counted many times. It is for one goroutine.
type scatter struct {
	ends    []int   // of each run of equal x
	levels  []int   // for each point, how many distinct values of y are below its own
	seen    fenwick // scratch, by level
	atLevel []int32 // scratch: the same counts, one for each level
}

func newScatter(x, y Ranking) *scatter {
	levels := make([]int, len(y.order))
	level := 0
	for _, positions := range y.ties {
		for _, at := range positions {
			levels[at] = level
		}
		level++
	}
	return &scatter{
		ends:    x.ends,
		levels:  Arranged(levels, x.order),
		seen:    make(fenwick, level+1),
		atLevel: make([]int32, level),
	}
}

// count takes each point as many times as its weight says, or once if there are no weights.
// It compares each y with those at a smaller x.
func (s *scatter) count(weights []int32) pairCounts {
	weight := func(point int) int {
		if weights == nil {
			return 1
		}
		return int(weights[point])
	}
	s.forget()
	excess, untiedX, earlier, start := 0, 0, 0, 0
	for _, end := range s.ends {
		tied := 0
		for point := start; point < end; point++ {
			if w := weight(point); w > 0 {
				excess += w * s.balance(s.levels[point], earlier)
				tied += w
			}
		}
		for point := start; point < end; point++ {
			if w := weight(point); w > 0 {
				s.add(s.levels[point], w)
			}
		}
		untiedX += tied * earlier
		earlier += tied
		start = end
	}
	untiedY, below := 0, 0
	for _, tied := range s.atLevel {
		untiedY += int(tied) * below
		below += int(tied)
	}
	return pairCounts{float64(excess), float64(untiedX), float64(untiedY)}
}

// shares returns, for each point, the counts of the pairs that it is in. They add up to twice the whole.
func (s *scatter) shares() []pairCounts {
	n := len(s.levels)
	shares := make([]pairCounts, n)
	s.forget()
	start := 0
	for _, end := range s.ends {
		for point := start; point < end; point++ {
			shares[point].excess = float64(s.balance(s.levels[point], start))
			shares[point].untiedX = float64(n - (end - start))
		}
		for point := start; point < end; point++ {
			s.add(s.levels[point], 1)
		}
		for point := start; point < end; point++ {
			shares[point].excess += float64(s.balance(s.levels[point], end))
		}
		start = end
	}
	// The points at a larger x count with the other sign, and they are all the points less those up to this x.
	for point, level := range s.levels {
		shares[point].excess -= float64(s.balance(level, n))
		shares[point].untiedY = float64(n - int(s.atLevel[level]))
	}
	return shares
}

func (s *scatter) forget() {
	clear(s.seen)
	clear(s.atLevel)
}

func (s *scatter) add(level, weight int) {
	s.seen.add(level, int32(weight))
	s.atLevel[level] += int32(weight)
}

// balance is the number of added points below a level, less the number above it. So many were added in all.
func (s *scatter) balance(level, added int) int {
	below := s.seen.below(level)
	above := added - below - int(s.atLevel[level])
	return below - above
}

// A fenwick tree counts levels. Element i covers as many levels below i as its lowest set bit says.
type fenwick []int32

func (f fenwick) add(level int, weight int32) {
	for i := level + 1; i < len(f); i += i & -i {
		f[i] += weight
	}
}

func (f fenwick) below(level int) (count int) {
	for i := level; i > 0; i &= i - 1 {
		count += int(f[i])
	}
	return count
}
