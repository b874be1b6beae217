package pacbayes

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestTheStripsHaveEqualAreas(t *testing.T) {
	edges := stripEdges()
	area := edges[0] * bell(edges[1])
	for strip := 1; strip < strips; strip++ {
		if got := edges[strip] * (bell(edges[strip+1]) - bell(edges[strip])); math.Abs(got/area-1) > 1e-9 {
			t.Fatalf("strip %d has the area %v, and the first %v", strip, got, area)
		}
	}
}

// wantUniform fails if counts that should be equal are further apart than once in a million.
func wantUniform(t *testing.T, what string, counts []float64) {
	t.Helper()
	var mean, chiSquared float64
	for _, count := range counts {
		mean += count / float64(len(counts))
	}
	for _, count := range counts {
		chiSquared += (count - mean) * (count - mean) / mean
	}
	if p := (distuv.ChiSquared{K: float64(len(counts) - 1)}).Survival(chiSquared); p < 1e-6 || p > 1-1e-6 {
		t.Errorf("%s: χ² is %.0f on %d bins", what, chiSquared, len(counts))
	}
}

func bin(x float64, bins int) int { return int(distuv.UnitNormal.CDF(x) * float64(bins)) }

func TestNormalsAreNormalAndIndependent(t *testing.T) {
	x, other := make([]float64, 300_000), make([]float64, 300_000)
	if !testing.Short() {
		x, other = make([]float64, 3_000_000), make([]float64, 3_000_000)
	}
	newNormals(rand.New(rand.NewPCG(1, 1))).fill(x)
	newNormals(rand.New(rand.NewPCG(1, 2))).fill(other)
	singles := make([]float64, 500)
	for _, v := range x {
		singles[bin(v, len(singles))]++
	}
	wantUniform(t, "single numbers", singles)

	const side, buffer = 16, 512
	partners := map[string][]float64{"the next": x[1:], "the next buffer's": x[buffer:], "another stream's": other}
	for name, partner := range partners {
		pairs := make([]float64, side*side)
		for i := 0; i < len(partner); i += 7 { // so that no number is in two pairs
			pairs[side*bin(x[i], side)+bin(partner[i], side)]++
		}
		wantUniform(t, "each number and "+name, pairs)
	}
}

// The test above seldom reaches the two rare branches.
func TestTheTailAndTheWedges(t *testing.T) {
	n, tail := newNormals(rand.New(rand.NewPCG(2, 2))), make([]float64, 50)
	edge := n.edges[1]
	for range 50_000 {
		share := distuv.UnitNormal.Survival(n.beyond(edge)) / distuv.UnitNormal.Survival(edge)
		tail[int(share*float64(len(tail)))]++
	}
	wantUniform(t, "the tail", tail)

	// A word for the middle of a wedge is kept as often as the curve fills the strip there.
	for _, strip := range []int{1, strips / 2, strips - 1} {
		across := (1 + n.edges[strip+1]/n.edges[strip]) / 2
		word := uint64(across*(1<<63))&^(strips-1) | uint64(strip)
		x, kept := across*n.edges[strip], 0.0
		const tries = 20_000
		for range tries {
			if math.Abs(n.settle(word)-x) < 1e-12 {
				kept++
			}
		}
		bottom, top := bell(n.edges[strip]), bell(n.edges[strip+1])
		if want := (bell(x) - bottom) / (top - bottom); math.Abs(kept/tries-want) > 0.015 {
			t.Errorf("strip %d keeps %v, want %v", strip, kept/tries, want)
		}
	}
}
