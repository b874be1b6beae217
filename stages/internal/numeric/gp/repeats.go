package gp

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const (
	// siteWidth is how far a site reaches in each input, as a share of the spacing of an even grid of as many rows.
	siteWidth = 0.02
	// sameCell is the scaled difference below which a row only repeats another. Counted twice, a noisy
	// number would be evidence that there is no noise.
	sameCell = 1e-5
)

// newSample merges repeats, and groups the rows by site. It also returns where each of the given rows went.
func newSample(par linalg.Parallel, z, targets matrix) (s *sample, places []int) {
	roundToGrain(z.Data)
	roundToGrain(targets.Data)
	sites, originals := findSites(par, z, targets)
	given := &sample{z: z, targets: targets, sites: make([]int, z.Rows)}
	for index, site := range sites {
		for _, i := range site {
			given.sites[i] = index
		}
	}
	kept := slices.Concat(sites...)
	places = make([]int, z.Rows)
	for place, i := range kept {
		places[i] = place
	}
	for i, original := range originals {
		places[i] = places[original]
	}
	return given.pick(kept), places
}

// findSites lists each site's rows, without repeats. For each row it also returns the first that it repeats, or itself.
// A repeat fills the gaps of that first row.
func findSites(par linalg.Parallel, z, targets matrix) (sites [][]int, originals []int) {
	spacing := math.Pow(float64(z.Rows), -1/float64(z.Cols))
	reach := max(sameCell, siteWidth*spacing)
	originals = data.Range(0, z.Rows)
	for i := range z.Rows {
		par.For(1, func(int) {}) // This is where an interrupted job stops.
		at := slices.IndexFunc(sites, func(site []int) bool { return within(reach, z.Row(i), z.Row(site[0])) })
		if at < 0 {
			sites = append(sites, []int{i})
			continue
		}
		twin := slices.IndexFunc(sites[at], func(j int) bool {
			return within(sameCell, z.Row(i), z.Row(j)) && within(sameCell, targets.Row(i), targets.Row(j))
		})
		if twin < 0 {
			sites[at] = append(sites[at], i)
			continue
		}
		originals[i] = sites[at][twin]
		fillGaps(targets.Row(originals[i]), targets.Row(i))
	}
	return sites, originals
}

// grain is far below the least noise, and far above rounding. Scaled cells are rounded to it,
// so that the same rows in other units are nearly always the same sample, bit for bit.
const grain = 0x1p-32

func roundToGrain(cells []float64) {
	for at, cell := range cells {
		cells[at] = math.Round(cell/grain) * grain
	}
}

// within reports whether no two cells differ by more than a distance. A gap differs from nothing.
func within(distance float64, a, b []float64) bool {
	for m := range a {
		if math.Abs(a[m]-b[m]) > distance {
			return false
		}
	}
	return true
}

func fillGaps(row, from []float64) {
	for m := range row {
		if math.IsNaN(row[m]) {
			row[m] = from[m]
		}
	}
}
