package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// Evidence is what a run shows of its own accuracy, at a few of its checkpoints. No test row has a part in it.
type Evidence struct {
	// Traces holds ∫Σ‖∇ℓ‖² dt over the batches' rows by a rule on every step of a flow, by checkpoint.
	Traces map[float64]float64

	losses map[float64][]float64 // of the training rows, by time
	floor  float64
	// shortSteps says that a descent's mean step is so small beside its weights that float32 would lose parts of it.
	shortSteps bool
}

// witnesses picks the checkpoints that evidence is taken at: the first, the last, and two between.
func (s Schedule) witnesses() []float64 {
	times, last := s.Checkpoints, len(s.Checkpoints)-1
	if last < 4 {
		return times
	}
	return []float64{times[0], times[last/4], times[last/2], times[last]}
}

// A witness gathers evidence along a path.
type witness[T linalg.Float] struct {
	Evidence
	path  *Path[T]
	rows  nn.View[T] // the training rows
	times []float64
	trace float64
}

func newWitness[T linalg.Float](path *Path[T]) *witness[T] {
	w := &witness[T]{path: path, rows: path.On(path.run.Examples), times: path.run.witnesses()}
	w.Traces = map[float64]float64{}
	w.losses = map[float64][]float64{}
	w.floor = LossFloor(path.run.Examples)
	return w
}

// observe walks the rest of the path, and hands record the fit of the training rows at the
// start and at each checkpoint.
func (w *witness[T]) observe(record func(t float64, state []T, fit nn.Fit) error) error {
	p := w.path
	if goal := p.run.UntilLoss; goal != nil {
		p.until = func(state []T) bool { return w.rows.Loss(p.par, state) <= *goal }
	}
	stop := func(t float64, state []T) error {
		fit := w.evaluate(t, state)
		if !Finite(stat.Mean(fit.Losses, nil)) {
			return p.run.Diverged(t)
		}
		return record(t, state, fit)
	}
	if p.now == 0 {
		if err := stop(0, p.state); err != nil {
			return err
		}
	}
	return p.Walk(func(segment *Segment[T]) error {
		w.integrate(segment)
		for _, t := range segment.Checkpoints() {
			if err := stop(t, segment.State(t)); err != nil {
				return err
			}
		}
		return nil
	})
}

// evaluate scores the training rows at the start or a checkpoint.
func (w *witness[T]) evaluate(t float64, state []T) nn.Fit {
	fit := w.rows.Evaluate(w.path.par, state)
	run := w.path.run
	if t == 0 || t == run.End() || slices.Contains(w.times, t) {
		w.losses[t] = fit.Losses
	}
	// On batches, steps undo each other and only look short.
	if t == run.End() && run.Descends() && !run.Batched() {
		weights := state[:w.path.Network.Trainable()]
		moved := slices.Clone(weights)
		linalg.Axpy(moved, w.path.Start(), -1)
		meanStep := linalg.Norm(moved) / float64(run.Strides(t))
		w.shortSteps = meanStep < stepMargin*linalg.Epsilon[float32]()*linalg.Norm(weights)
	}
	return fit
}

// traceNodes is the order of the Gauss rule on each step. It is of higher order than the step itself.
const traceNodes = 3

// integrate carries the trace over a segment of a flow.
func (w *witness[T]) integrate(segment *Segment[T]) {
	if w.path.run.Descends() {
		return
	}
	batch := w.rows
	if w.path.run.Batched() {
		batch = segment.Batch.(nn.View[T])
	}
	from := segment.From
	advance := func(to float64) {
		nodes, weights := gauss(traceNodes, from, to)
		for i, t := range nodes {
			w.trace += weights[i] * floats.Sum(batch.Norms(w.path.par, segment.State(t), false).Rows)
		}
		from = to
	}
	for _, step := range segment.odeSteps {
		to := min(step.To, segment.To)
		for _, t := range w.times {
			if from < t && t <= to {
				advance(t)
				w.Traces[t] = w.trace
			}
		}
		if from < to {
			advance(to)
		}
	}
}

// meanDistance is the mean of |a − b|.
func meanDistance(a, b []float64) float64 { return floats.Distance(a, b, 1) / float64(len(a)) }

const (
	// roundingMargin is how many times the rounding of float32 a difference must be, to keep three digits.
	roundingMargin = 1000
	// stepMargin is how many roundings of the weights a mean step must be, or the smaller updates are lost.
	stepMargin = 30
)

// Swamped reports whether float32's rounding is too large beside what the run changed.
func (e Evidence) Swamped() bool {
	epsilon := linalg.Epsilon[float32]()
	start := e.losses[0]
	for t, losses := range e.losses {
		loss := stat.Mean(losses, nil)
		difference := meanDistance(losses, start)
		// A loss that is the square of a small difference has lost the digits that cancelled.
		rounding := epsilon * math.Sqrt(loss*max(loss, stat.Mean(start, nil)))
		if t > 0 && min(difference, max(loss, e.floor)) < roundingMargin*rounding {
			return true
		}
	}
	return e.shortSteps
}

// A twin has about ten times a run's error, so it may differ by so many times the tolerance. Where a flow slides along
// a kink, a row's gradient has no one value, and the trace depends on the steps whatever their length.
const (
	twinAllowance = 20
	kinkAllowance = 200
)

// Confirms reports whether the evidence agrees with a twin's: the same flow with a digit less.
func (e Evidence) Confirms(twin Evidence, s Schedule) bool {
	losses, traces := e.disagreement(twin)
	ofLosses, ofKernels := s.TwinAllowances()
	return losses <= ofLosses && traces <= ofKernels
}

// TwinAllowances are the relative differences from a twin that are allowed.
// A tolerance below the default is taken on trust, once the default's accuracy is shown.
func (s Schedule) TwinAllowances() (ofLosses, ofKernels float64) {
	tolerance := max(s.Tolerance, DefaultTolerance)
	if s.Kinked {
		return twinAllowance * tolerance, kinkAllowance * tolerance
	}
	return twinAllowance * tolerance, twinAllowance * tolerance
}

// disagreement is the largest relative difference from a twin.
// Losses are compared row by row, beside the smaller of their size and their change.
func (e Evidence) disagreement(twin Evidence) (losses, traces float64) {
	if len(twin.losses) < len(e.losses) { // the twin failed on its way
		return math.Inf(1), math.Inf(1)
	}
	for t, trace := range e.Traces {
		own := e.losses[t]
		loss := stat.Mean(own, nil)
		scale := min(max(loss, e.floor), meanDistance(own, e.losses[0])+1e-11*loss)
		if distance := meanDistance(own, twin.losses[t]); distance > 0 {
			losses = max(losses, distance/scale)
		}
		if distance := math.Abs(trace - twin.Traces[t]); distance > 0 {
			traces = max(traces, distance/trace)
		}
	}
	return losses, traces
}
