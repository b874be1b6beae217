package oracle

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Intervals returns a path up to time end, with a stretch for each batch. Without batches it is all one.
func (t Training) Intervals(path []Stretch, end float64) (intervals []Stretch) {
	for _, stretch := range path {
		if stretch.End > end*(1+1e-9) {
			break
		}
		if t.BatchSize == 0 && len(intervals) > 0 {
			stretch.Energy += intervals[0].Energy
			stretch.Kernel = sum(stretch.Kernel, 1, intervals[0].Kernel)
			intervals = nil
		}
		intervals = append(intervals, stretch)
	}
	return intervals
}

// WeightsAt returns a path's weights at a checkpoint.
func (t Training) WeightsAt(path []Stretch, end float64) []float64 {
	intervals := t.Intervals(path, end)
	return intervals[len(intervals)-1].Weights
}

// trace is Tr K, for a stretch that watched n rows.
func (s Stretch) trace(n int) float64 { return floats.Sum(s.Kernel[:n]) }

// entry is K(z_i, z_j).
func (s Stretch) entry(i, j, n int) float64 {
	if i == j {
		return s.Kernel[i]
	}
	row, column := max(i, j), min(i, j)
	return s.Kernel[n+row*(row-1)/2+column]
}

// PathKernel holds the columns of loss_path_kernel. With batches, its first three are those of the last interval.
type PathKernel struct {
	B, Trace, Spread float64
	U1, U2           float64
	LossRange        float64
}

// LossPathKernel is Theorems 3 and 5 of Chen et al. at a checkpoint, for a family of paths that all watched the sample.
func (t Training) LossPathKernel(family [][]Stretch, sample []Row, end float64) (k PathKernel) {
	n := len(sample)
	var members [][]Stretch
	for _, path := range family {
		members = append(members, t.Intervals(path, end))
	}
	for interval := range members[0] {
		k = PathKernel{U1: k.U1}
		for _, member := range members {
			k.B = max(k.B, math.Sqrt(member[interval].Energy))
			k.Trace = max(k.Trace, member[interval].trace(n))
		}
		for entry := n; entry < len(members[0][interval].Kernel); entry++ {
			low, high := math.Inf(1), math.Inf(-1)
			for _, member := range members {
				low = min(low, member[interval].Kernel[entry])
				high = max(high, member[interval].Kernel[entry])
			}
			k.Spread += high - low // Half of it is for (i, j), and half for (j, i).
		}
		k.U1 += k.B * math.Sqrt(k.Trace+k.Spread) / float64(n)
	}
	k.LossRange = 1
	for _, one := range family {
		losses := t.Losses(t.WeightsAt(one, end), sample)
		k.LossRange = max(k.LossRange, floats.Max(losses))
		for _, other := range family {
			otherLosses := t.Losses(t.WeightsAt(other, end), sample)
			k.U2 = max(k.U2, floats.Distance(losses, otherLosses, 1)/float64(n))
		}
	}
	return k
}

// USGD is Equation 5's Σ over intervals of √(mean K on the batch · Tr K)/n, for a path that watched its own n rows.
func (t Training) USGD(path []Stretch, n int, end float64) (total float64) {
	for _, interval := range t.Intervals(path, end) {
		total += math.Sqrt(interval.Energy*interval.trace(n)) / float64(n)
	}
	return total
}

// KernelMachine is Theorems 2 and 4: ℓ(w₀, z) − Σ over intervals of the mean of K(z, z_i) on the batch,
// for each row z of a path that watched its own rows.
func (t Training) KernelMachine(path []Stretch, rows []Row, end float64) []float64 {
	machine := t.Losses(t.Start, rows)
	for _, interval := range t.Intervals(path, end) {
		for z := range rows {
			for _, i := range interval.Batch {
				machine[z] -= interval.entry(z, i, len(rows)) / float64(len(interval.Batch))
			}
		}
	}
	return machine
}

// MeanLoss is the rows' mean loss.
func (p Problem) MeanLoss(w []float64, rows []Row) float64 { return stat.Mean(p.Losses(w, rows), nil) }
