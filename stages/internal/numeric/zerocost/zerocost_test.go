package zerocost

import (
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/boundlab/boundlab/stages/internal/numeric/nasbench"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// The stage's tests hold all the scores to PyTorch's.

func cell(t testing.TB, number, repeats, channels, side int) *graph.Blocks {
	a := nasbench.Architecture{
		Cell: nasbench.NthCell(number), Repeats: repeats, Channels: channels, Planes: 3, Side: side, Outputs: 10,
	}
	network, err := a.Blocks()
	if err != nil {
		t.Fatal(err)
	}
	return network
}

func score(par linalg.Parallel, network *graph.Blocks, rows int) Scores {
	return Score(par, network, Draw(network, rows, 0), func(float64) {})
}

// spread picks cells from all over the space, since its step is prime to their number.
func spread(i int) int { return (i + 1) * 7919 % nasbench.Cells }

func TestThreadsChangeNothingAndOnlyConnectedCellsHaveAPath(t *testing.T) {
	allAtOnce := func(n int, body func(int)) {
		var group sync.WaitGroup
		for i := range n {
			group.Go(func() { body(i) })
		}
		group.Wait()
	}
	for i := range 25 {
		network := cell(t, spread(i), 1, 2, 4)
		alone, together := score(nil, network, 35), score(allAtOnce, network, 35)
		if fmt.Sprint(alone) != fmt.Sprint(together) { // NaN is then equal to itself.
			t.Errorf("one thread gives %v, and many %v", alone, together)
		}
		if c := nasbench.NthCell(spread(i)); c.Connected() == math.IsInf(alone.ShortestPath, 1) {
			t.Errorf("the shortest path of %s is %v", c, alone.ShortestPath)
		}
	}
}

// Two channels that vary alike and independently have an entropy of ln 2, whatever their means.
func TestEntropyIgnoresLargeMeans(t *testing.T) {
	y := linalg.Shape([]float32{4097, 1, 4097, -1, 4095, 1, 4095, -1}, 2, 4)
	if got := entropy(nil, y, graph.Image(2, 1, 2)); math.Abs(got-math.Ln2) > 1e-7 {
		t.Errorf("got %v", got)
	}
}

func TestSignsAreBalancedAndDifferByBlock(t *testing.T) {
	const count = 10_003
	first, second := make([]float32, count), make([]float32, count)
	Draws{}.Signs(1, first)
	Draws{}.Signs(2, second)
	limit := 4 * math.Sqrt(count)
	if linalg.Dot(first, first) != count {
		t.Error("they are not all ±1")
	}
	if math.Abs(linalg.Dot(first, second)) > limit || math.Abs(linalg.Dot(first[1:], first)) > limit {
		t.Error("they are correlated")
	}
}

func BenchmarkCells(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		score(nil, cell(b, spread(i), 5, 16, 32), 64)
	}
}
