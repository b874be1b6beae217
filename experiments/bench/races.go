//go:build unix

package main

import (
	"slices"
)

// races lists them all, in the order in which they run.
func races() []race {
	return slices.Concat(
		lpkRaces(),
		torchRaces(),
		networkRaces(),
		nasRaces(),
		measureRaces(),
		certificateRaces(),
		surrogateRaces(),
		sobolevRaces(),
		tableRaces(),
		sweepRaces(),
		sharingRaces(),
		growthRaces(),
		// These come last, because they allocate here, and a child's peak memory starts from its parent's.
		gemmRaces(),
	)
}
