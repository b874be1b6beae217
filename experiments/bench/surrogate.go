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
	// These are held out: no choice in the method has seen our results on them.
	{"himmelblau", 15}, {"beale", 25}, {"cheng_sandu", 10}, {"peaks", 30}, {"spring", 15}, {"impedance", 30},
	{"oscillatory", 40}, {"zakharov", 20},
}

func surrogateRaces() []race {
	const designs = 5
	var races []race
	for _, formula := range formulas {
		races = append(races, race{"surrogate " + formula.name + ":", func(b *bench) []lap {
			var folders []string
			for seed := 1; seed <= designs; seed++ {
				folders = append(folders, b.design(formula.name, formula.rows, seed))
			}
			return []lap{b.raceSurrogates(folders)}
		}})
	}
	return append(races, race{"surrogate of", givenSurrogates}, race{"surrogate on 2,000 rows of", largeSurrogates})
}

// givenSurrogates races on each set in the folder of the flag -surrogates.
func givenSurrogates(b *bench) (laps []lap) {
	if b.surrogates == "" {
		return nil
	}
	for _, train := range must(filepath.Glob(filepath.Join(must(filepath.Abs(b.surrogates)), "*", "train.csv"))) {
		l := b.raceSurrogates([]string{filepath.Dir(train)})
		l.what = filepath.Base(filepath.Dir(train)) + ": " + l.what
		laps = append(laps, l)
	}
	return laps
}

// largeSurrogates has no peer: GPyTorch's exact process would factor 18,000 numbers at each step.
func largeSurrogates(b *bench) (laps []lap) {
	for _, name := range []string{"borehole", "robot_arm", "piston"} {
		ours := b.surrogate(b.design(name, 2000, 1))
		laps = append(laps, lap{what: fmt.Sprintf("%s: error %.2g", name, b.result("fit", "rmse").Number(0)), ours: ours})
	}
	return laps
}

// design writes a set, and returns its folder.
func (b *bench) design(formula string, rows, seed int) string {
	folder := filepath.Join(b.dir, fmt.Sprint("design", seed))
	execute(b.python, "-B", peer("surrogate_sets.py"), formula, fmt.Sprint(rows), fmt.Sprint(seed), folder)
	return folder
}

// raceSurrogates sums the times over some sets, and averages the errors' ratios and the coverages.
func (b *bench) raceSurrogates(folders []string) lap {
	l := lap{peer: "GPyTorch"}
	var ratios, ourCoverages, itsCoverages []float64
	for _, folder := range folders {
		its, ours := b.script("gp_peers.py", folder), b.surrogate(folder)
		l.ours = timing{seconds: l.ours.seconds + ours.seconds, peak: max(l.ours.peak, ours.peak)}
		l.its = timing{seconds: l.its.seconds + its.seconds, peak: max(l.its.peak, its.peak)}
		ratios = append(ratios, b.result("fit", "rmse").Number(0)/its.field("rmse"))
		ourCoverages = append(ourCoverages, b.result("fit", "coverage").Number(0))
		itsCoverages = append(itsCoverages, its.field("coverage"))
	}
	l.what = fmt.Sprintf("%.2g of the peer's error (%.2g at worst), covering %.1f%% to its %.1f%%",
		stat.GeometricMean(ratios, nil), slices.Max(ratios),
		100*stat.Mean(ourCoverages, nil),
		100*stat.Mean(itsCoverages, nil))
	return l
}

// surrogate fits a set in the peer's layout. Like the peer's, its time is the processor's, on one thread.
func (b *bench) surrogate(folder string) timing {
	train := filepath.Join(folder, "train.csv")
	header, _, _ := strings.Cut(string(must(os.ReadFile(train))), "\n")
	columns := strings.Split(strings.TrimSpace(header), ",")
	gradients := strings.Join(columns[slices.Index(columns, "y")+1:], ", ")
	t := b.cold(b.spec(`datasets: {runs: {use: table, path: %q, test: %q, target: y, gradients: [%s]}}
solvers: {fit: {use: gaussian_process, data: runs}}`, train, filepath.Join(folder, "test.csv"), gradients), "--jobs=1")
	t.seconds = t.processor
	return t
}
