package lpk

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/interp"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A clock is a network whose one weight is the training time, and whose norms are known curves of it.
type clock struct {
	nn.Network[float64]
	nn.View[float64]
	measuredAt []float64
	burst      float64 // multiplies the norms at the start, and soon dies away
}

func rowNorm(t float64) float64   { return 10 + t*t/2 }
func probeMean(t float64) float64 { return math.Exp(-t / 5) }
func batchMean(t float64) float64 { return 2 + math.Sin(5*t) }

func (*clock) Start() []float64                                     { return []float64{0} }
func (*clock) Trainable() int                                       { return 1 }
func (c *clock) On(linalg.Parallel, data.Examples) nn.View[float64] { return c }
func (*clock) Loss(linalg.Parallel, []float64) float64              { return 0 }

func (*clock) Gradient(_ linalg.Parallel, _ []float64, scale float64, gradient []float64) {
	gradient[0] = -scale
}

func (*clock) SquaredGradientNorm(_ linalg.Parallel, state []float64) float64 {
	return batchMean(state[0])
}

func (c *clock) Norms(_ linalg.Parallel, state []float64, _ bool) nn.Norms {
	c.measuredAt = append(c.measuredAt, state[0])
	factor := 1 + c.burst/(1+16*state[0]*state[0])
	return nn.Norms{Rows: []float64{factor * rowNorm(state[0])}, OfMean: factor * probeMean(state[0])}
}

func (c *clock) gene(t *testing.T, schedule train.Schedule, probe Probe) []GeneTerm {
	examples := data.Examples{Rows: make([]int, clockRows), Targets: make([]float64, clockRows)}
	schedule.Time, schedule.Stride, schedule.Optimizer = schedule.End(), clockRate, train.SGD{}
	probe.Rows = examples.Slice(0, 1)
	run := train.Run[float64]{Network: c, Examples: examples, Schedule: schedule}
	terms, err := Gene(nil, run, probe, func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	return terms
}

const clockRate, clockRows = 0.25, 4

// A line from the start to the twentieth step would give several times the true u_sgd.
func TestGeneFollowsASteepFall(t *testing.T) {
	for _, batchSize := range []int{0, 2} {
		schedule := train.Schedule{Checkpoints: []float64{15}, BatchSize: batchSize}
		dense, sparse := &clock{burst: 100}, &clock{burst: 100}
		want := dense.gene(t, schedule, Probe{StandsIn: true, Every: 1})[0].USGD
		got := sparse.gene(t, schedule, Probe{StandsIn: true, Every: 20})[0].USGD
		if math.Abs(got/want-1) > 0.02 || len(sparse.measuredAt) > len(dense.measuredAt)/2 {
			t.Errorf("u_sgd is %v, want %v; it measured at %v", got, want, sparse.measuredAt)
		}
	}
}

func TestGeneInterpolatesBetweenItsMeasurements(t *testing.T) {
	checkpoints := []float64{1.25, 1.5, 2.75}
	for every, times := range map[int][]float64{
		1:   {0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.75},
		3:   {0, 0.75, 1.25, 1.5, 2.25, 2.75},
		4:   {0, 1, 1.25, 1.5, 2, 2.75},
		100: {0, 1.25, 1.5, 2.75},
	} {
		through := func(curve func(float64) float64) func(float64) float64 {
			var values []float64
			for _, time := range times {
				values = append(values, curve(time))
			}
			var line interp.PiecewiseLinear
			if err := line.Fit(times, values); err != nil {
				t.Fatal(err)
			}
			return line.Predict
		}
		for _, batchSize := range []int{0, 2} {
			for _, standsIn := range []bool{false, true} {
				network := &clock{}
				schedule := train.Schedule{Checkpoints: checkpoints, BatchSize: batchSize}
				terms := network.gene(t, schedule, Probe{StandsIn: standsIn, Every: every})
				if !slices.Equal(network.measuredAt, times) {
					t.Fatalf("every %d: it measured at %v", every, network.measuredAt)
				}
				mean := batchMean
				if standsIn {
					mean = through(probeMean)
				}
				for i, end := range checkpoints {
					want := plainUSGD(mean, through(rowNorm), clockRate, end, clockRows, batchSize > 0)
					if got := terms[i].USGD; math.Abs(got-want) > 1e-12 {
						const format = "every %d, batch %d, standing in %v: u_sgd(%v) is %v, want %v"
						t.Errorf(format, every, batchSize, standsIn, end, got, want)
					}
				}
			}
		}
	}
}

// plainUSGD is Equation 5 by the trapezoid rule. With batches, each step is an interval.
func plainUSGD(mean, row func(float64) float64, rate, end, n float64, batched bool) float64 {
	var sum, energy, trace float64
	for t := 0.0; t < end; t += rate {
		energy += rate * (mean(t) + mean(t+rate)) / 2
		trace += rate * n * (row(t) + row(t+rate)) / 2
		if batched || t+rate == end {
			sum += math.Sqrt(energy*trace) / n
			energy, trace = 0, 0
		}
	}
	return sum
}
