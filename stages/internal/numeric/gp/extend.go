package gp

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const (
	// The numbers outside the part get a floor under their noise, which is a share of what the part leaves unknown of
	// them. The more there are, the more they repeat each other, and the slower conjugate gradients converge.
	// So the share starts at floorPerPart for each part's worth of numbers, and grows tenfold until they do.
	floorPerPart = 0.025
	floorRaises  = 6
	// Predictions have settled when the residual is this share of the deviations that the part leaves.
	residualShare = 0.01
	// maxIterations is where raising the floor becomes cheaper than going on.
	maxIterations = 150
	// probes is how many numbers measure what the part leaves unknown, and leastProbes the fewest for an entry.
	probes, leastProbes = 600, 10
)

// extend makes the member's predictions come from the whole sample, of which its posterior has seen the given rows.
// The mean, the amplitude and the deviations stay those of that part.
func (m *member) extend(par linalg.Parallel, whole *sample, rows []int) error {
	s := m.prior.system(m.frame.sample(whole))
	part, outside := locate(m.sample, whole, rows)
	solver := m.family.Deflate(par, s.design, part, m.lower)
	left := make([]float64, len(outside)) // the variance that the part leaves, for each entry
	for entry, positions := range outside {
		left[entry] = m.meanVariance(par, s.design, positions, max(leastProbes, probes/len(outside)))
	}
	share := floorPerPart * float64(len(s.ridge)) / float64(len(part))
	goal := residualShare * residualShare * m.amplitude
	for range floorRaises {
		ridge, variances := slices.Clone(s.ridge), slices.Clone(s.ridge)
		for entry, positions := range outside {
			for _, q := range positions {
				ridge[q] = max(ridge[q], share*max(left[entry], m.floor))
				variances[q] = ridge[q] + left[entry]
			}
		}
		alpha := solver.Solve(ridge, variances, s.centred(m.mean), goal, maxIterations)
		if alpha != nil {
			m.fitted = s.surface(m.mean, alpha)
			m.valueFloor = max(m.floor, share*left[0])
			return nil
		}
		share *= 10
	}
	return errors.New("conjugate gradients did not converge on all the rows: fit a sample of them")
}

// locate returns the positions of a part's observations among the whole's, and for each entry those of the others.
func locate(part, whole *sample, rows []int) (inside []int, outside [][]int) {
	outside = make([][]int, whole.targets.Cols)
	for q, o := range whole.observed {
		next := part.observed[min(len(inside), len(part.observed)-1)]
		if o.Point == rows[next.Point] && o.Entry == next.Entry {
			inside = append(inside, q)
		} else {
			outside[o.Entry] = append(outside[o.Entry], q)
		}
	}
	return inside, outside
}

// meanVariance averages what the posterior leaves unknown over up to count of a design's observations, evenly spaced.
func (p *posterior) meanVariance(par linalg.Parallel, d rkhs.Design, positions []int, count int) float64 {
	count = min(count, len(positions))
	probed := rkhs.Design{Points: d.Points}
	for i := range count {
		probed.Observed = append(probed.Observed, d.Observed[positions[i*len(positions)/count]])
	}
	return floats.Sum(p.variances(par, probed)) / float64(max(count, 1))
}
