package results

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTextsSurviveTheirBinaryForm(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	choices := []string{"", "a", "\x00\xff", "é", string(make([]byte, 300))}
	for range 200 {
		var texts, read Texts
		for range rng.IntN(6) {
			texts = append(texts, slices.Repeat(Texts{choices[rng.IntN(len(choices))]}, 1+rng.IntN(200))...)
		}
		packed, _ := texts.MarshalBinary()
		if err := read.UnmarshalBinary(packed); err != nil || !slices.Equal(read, texts) {
			t.Fatalf("%q became %q: %v", texts, read, err)
		}
	}
}
