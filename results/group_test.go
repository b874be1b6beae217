package results

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The values lie below zero, below the count of rows and above it, which are numbered in different ways.
func TestGroupsAreTheRowsThatAgree(t *testing.T) {
	type pair struct {
		A int     `column:"a"`
		B float64 `column:"b"`
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for count := range 60 {
		var rows, distinct []pair
		var want [][]int
		for i := range count {
			row := pair{A: 7 * (rng.IntN(6) - 1), B: 4.5 * float64(rng.IntN(5)-2)}
			if !slices.Contains(distinct, row) {
				distinct, want = append(distinct, row), append(want, nil)
			}
			group := slices.Index(distinct, row)
			rows, want[group] = append(rows, row), append(want[group], i)
		}
		if got := Groups(Rows("", rows).Columns, count); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%v: got %v, want %v", rows, got, want)
		}
	}
}
