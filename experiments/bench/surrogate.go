//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// formulas are those of surrogate_sets.py, each with its training rows.
var formulas = []struct {
	name string
	rows int
}{
	{"borehole", 30}, {"robot_arm", 50}, {"branin", 15}, {"franke", 25}, {"friedman", 30}, {"cantilever", 40},
	{"piston", 40}, {"circuit", 30}, {"wing_weight", 30}, {"ishigami", 40}, {"hartmann", 30}, {"oscillator", 30},
	{"currin", 20}, {"lim", 15}, {"park", 30}, {"welded_beam", 30}, {"short_column", 40}, {"dette", 40},
	{"mccormick", 15}, {"goldstein_price", 25}, {"colville", 30}, {"dette_exponential", 30}, {"gramacy_lee", 40},
	{"corner_peak", 30}, {"product_peak", 40}, {"steel_column", 30},
	{"himmelblau", 15}, {"beale", 25}, {"cheng_sandu", 10}, {"peaks", 30}, {"spring", 15}, {"impedance", 30},
	{"oscillatory", 40}, {"zakharov", 20},
	{"three_hump", 20}, {"dixon_price", 30}, {"gaussian_peak", 30}, {"phase", 40}, {"roof_truss", 30}, {"levy", 40},
	{"spill", 30}, {"projectile", 20}, {"powell", 30}, {"i_beam", 30}, {"alpine", 25}, {"muller_brown", 30},
	{"reactor", 30}, {"exchanger", 30}, {"mount", 40}, {"trimer", 30}, {"crank", 40}, {"antennas", 40},
	{"henon_heiles", 10}, {"bohachevsky", 40}, {"channel", 30}, {"gas", 30}, {"ringing", 30}, {"laminate", 40},
	// These are held out: no choice in the method has seen our results on them.
	{"landau", 25}, {"bridge", 30}, {"fin", 30}, {"hohmann", 15}, {"solar_cell", 30}, {"pipe", 40}, {"fresnel", 15},
	{"film", 50}, {"footing", 30}, {"torsion", 40}, {"enzyme", 40}, {"dipoles", 50},
}

// designs is how many sets of training rows a formula is raced on.
const designs = 5

func surrogateRaces() (all []race) {
	for _, formula := range formulas {
		all = append(all, race{"surrogate " + formula.name + ":", func(b *bench) {
			var folders []string
			for seed := 1; seed <= designs; seed++ {
				folders = append(folders, b.design(formula.name, formula.rows, seed))
			}
			b.report(b.raceSurrogates(folders...))
		}})
	}
	return append(all, race{"surrogate of", givenSurrogates}, race{"surrogate on 2,000 rows of", largeSurrogates})
}

// givenSurrogates races on each set in the folder of the flag -surrogates. A set that we refuse fails alone.
func givenSurrogates(b *bench) {
	if b.surrogates == "" {
		return
	}
	pattern := filepath.Join(must(filepath.Abs(b.surrogates)), "*", "train.csv")
	prefix := b.race
	for _, train := range must(filepath.Glob(pattern)) {
		folder := filepath.Dir(train)
		name := fmt.Sprintf("%s %s:", prefix, filepath.Base(folder))
		b.try(race{name, func(b *bench) { b.report(b.raceSurrogates(folder)) }})
	}
}

// largeSurrogates has no peer: GPyTorch's exact process would factor 18,000 numbers at each step.
func largeSurrogates(b *bench) {
	for _, name := range []string{"borehole", "robot_arm", "piston"} {
		ours := b.surrogate(b.design(name, 2000, 1))
		b.report(lap{what: fmt.Sprintf("%s: error %.2g", name, b.result("fit", "rmse").Number(0)), ours: ours})
	}
}

// design writes a set, and returns its folder.
func (b *bench) design(formula string, rows, seed int) string {
	folder := b.path(fmt.Sprint("design", seed))
	b.wholeScript("surrogate_sets.py", formula, fmt.Sprint(rows), fmt.Sprint(seed), folder)
	return folder
}

// raceSurrogates sums the times over some sets, and averages the errors' ratios and the coverages.
func (b *bench) raceSurrogates(folders ...string) lap {
	peerRun := b.wholeScript("gp_peers.py", folders...)
	peerLines := strings.Split(peerRun.output, "\n") // one for each folder
	l := lap{peer: "GPyTorch", its: timing{resident: peerRun.resident}}
	var ratios, ourCoverages, itsCoverages []float64
	for i, folder := range folders {
		ours := b.surrogate(folder)
		its := timing{output: peerLines[i]}
		l.ours.seconds += ours.seconds
		l.ours.resident = max(l.ours.resident, ours.resident)
		l.its.seconds += its.field("seconds")
		ratios = append(ratios, b.result("fit", "rmse").Number(0)/its.field("rmse"))
		ourCoverages = append(ourCoverages, b.result("fit", "coverage").Number(0))
		itsCoverages = append(itsCoverages, its.field("coverage"))
	}
	l.what = fmt.Sprintf("%.2g of the peer's error (%.2g at worst), covering %.1f%% to its %.1f%%",
		stat.GeometricMean(ratios, nil), slices.Max(ratios),
		100*stat.Mean(ourCoverages, nil), 100*stat.Mean(itsCoverages, nil))
	return l
}

const surrogateSpec = `datasets: {runs: {use: table, path: %q, test: %q, target: y, gradients: [%s]}}
solvers: {fit: {use: gaussian_process, data: runs}}`

// surrogate fits a set in the peer's layout. Like the peer's, its time is the processor's, on one thread.
func (b *bench) surrogate(folder string) timing {
	train := filepath.Join(folder, "train.csv")
	header, _, _ := strings.Cut(string(must(os.ReadFile(train))), "\n")
	columns := strings.Split(strings.TrimSpace(header), ",")
	gradients := strings.Join(columns[slices.Index(columns, "y")+1:], ", ")
	spec := b.spec(surrogateSpec, train, filepath.Join(folder, "test.csv"), gradients)
	t := b.cold(spec, "--jobs=1")
	t.seconds = t.processor
	return t
}
