package lpk

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A GeneTerm holds Equation 5's ingredients at one checkpoint.
type GeneTerm struct {
	USGD      float64
	Energy    float64 // the mean kernel over the batch, in the last interval
	ProbeLoss float64 // only if the probe stands in
}

// A Probe is the training rows whose gradients Gene measures.
type Probe struct {
	Rows data.Examples
	// StandsIn says that they also take the place of the batch and of the training loss.
	StandsIn bool
	// Every, if above 1, has a descent measure them only at the start, at every so many steps and at checkpoints.
	// Their norms are interpolated linearly in between, and measured more often wherever they change steeply.
	// The states since the last measurement are kept for that.
	Every int
}

// Gene sums √(mean K on the batch · Tr K)/n over a run's intervals. The trace is scaled up from the probe's.
func Gene[T linalg.Float](
	par linalg.Parallel, run train.Run[T], probe Probe, progress func(float64),
) ([]GeneTerm, error) {
	path := train.NewPath(par, run)
	g := &gene[T]{Probe: probe, par: par, run: run, view: path.On(probe.Rows)}
	// On a flow, the mean kernel on the batch itself is the drop in its loss, which stiffness does not disturb.
	isFlowsBatch := probe.Rows.Len() == run.Examples.Len() && !run.Batched() && !run.Descends()
	g.withMean = probe.StandsIn && !isFlowsBatch

	quadrature := train.Quadrature[T]{Tolerance: run.Tolerance / fewNumbers, Rows: g.view, Pilot: g.pilot}
	err := path.Walk(func(segment *train.Segment[T]) error {
		for _, panel := range quadrature.Panels(segment) {
			if err := g.visit(segment, panel); err != nil {
				return err
			}
		}
		progress(segment.To / run.End())
		return nil
	})
	return g.terms, err
}

type gene[T linalg.Float] struct {
	Probe
	par      linalg.Parallel
	run      train.Run[T]
	view     nn.View[T]
	withMean bool // the probe's mean gradient stands in for the batch's

	// waiting holds the panels that need a later measurement, and measured covers them from their start.
	waiting  []waitingPanel
	measured []probeNorms
	skipped  []skippedStep[T] // since the latest measurement
	memory   linalg.Scratch[T]

	energy      train.Energy[T]
	trace, mean train.Integral
	closed      float64 // the sum over the intervals that have ended
	terms       []GeneTerm
}

// probeNorms are the probe's squared gradient norms at one time.
type probeNorms struct {
	time   float64
	ofRows float64 // the mean of the rows' own
	ofMean float64 // that of their mean gradient
}

// steepRatio is the factor by which a norm may change between two measurements. A line then overstates
// an exponential decay by 1.4% at most. A deep network's norms can fall a hundredfold in its first few steps.
const steepRatio = 1.5

func (a probeNorms) isNear(b probeNorms) bool {
	near := func(x, y float64) bool { return max(x, y) <= steepRatio*min(x, y) }
	return near(a.ofRows, b.ofRows) && near(a.ofMean, b.ofMean)
}

type skippedStep[T linalg.Float] struct {
	time  float64
	state []T
}

// A waitingPanel keeps what can be known only while the path is at the panel. Each list has an entry for each stop.
type waitingPanel struct {
	train.Panel
	batchEnergies, probeLosses []float64
}

func (g *gene[T]) measure(t float64, state []T) probeNorms {
	norms := g.view.Norms(g.par, state, g.withMean)
	return probeNorms{time: t, ofRows: stat.Mean(norms.Rows, nil), ofMean: norms.OfMean}
}

func (g *gene[T]) pilot(state []T) []float64 {
	norms := g.measure(0, state)
	return []float64{norms.ofRows, norms.ofMean}
}

// isDue reports whether the probe must be measured at a node.
func (g *gene[T]) isDue(t float64, panel train.Panel) bool {
	end := panel.Stops[len(panel.Stops)-1]
	if g.Every <= 1 || t == end.Time && end.Checkpoint >= 0 {
		return true
	}
	step := int(math.Round(t / g.run.Stride))
	return step%g.Every == 0
}

// hasSeen reports whether the last node was at the same time, as one step's end is the next one's start.
func (g *gene[T]) hasSeen(t float64) bool {
	if len(g.skipped) > 0 {
		return t == g.skipped[len(g.skipped)-1].time
	}
	return len(g.measured) > 0 && t == g.latest().time
}

func (g *gene[T]) skip(t float64, state []T) {
	kept := g.memory.Vector(len(state))
	copy(kept, state)
	g.skipped = append(g.skipped, skippedStep[T]{t, kept})
}

// advanceTo adds a measurement, after as many of the skipped steps as it takes for no norm to change steeply.
func (g *gene[T]) advanceTo(next probeNorms, skipped []skippedStep[T]) {
	if len(skipped) == 0 || g.latest().isNear(next) {
		g.measured = append(g.measured, next)
		return
	}
	half := len(skipped) / 2
	g.advanceTo(g.measure(skipped[half].time, skipped[half].state), skipped[:half])
	g.advanceTo(next, skipped[half+1:])
}

func (g *gene[T]) latest() probeNorms { return g.measured[len(g.measured)-1] }

// visit takes what it needs from the path, and integrates all the waiting panels once a measurement covers them.
func (g *gene[T]) visit(segment *train.Segment[T], panel train.Panel) error {
	for _, t := range panel.Nodes {
		switch {
		case g.hasSeen(t):
		case g.isDue(t, panel):
			g.advanceTo(g.measure(t, segment.State(t)), g.skipped)
			g.skipped = g.skipped[:0]
			g.memory.Release()
		default:
			g.skip(t, segment.State(t))
		}
	}
	own := waitingPanel{Panel: panel, probeLosses: make([]float64, len(panel.Stops))}
	if !g.withMean {
		own.batchEnergies = g.energy.Add(segment, panel)
	}
	for i, stop := range panel.Stops {
		if g.StandsIn && stop.Checkpoint >= 0 {
			own.probeLosses[i] = g.probeLoss(segment.State(stop.Time))
		}
	}
	g.waiting = append(g.waiting, own)
	if len(g.skipped) > 0 {
		return nil
	}
	for _, covered := range g.waiting {
		if err := g.integrate(covered); err != nil {
			return err
		}
	}
	g.waiting = g.waiting[:0]
	g.measured = append(g.measured[:0], g.latest())
	return nil
}

// probeLoss has the whole probe in one batch, as the paper's code does.
func (g *gene[T]) probeLoss(state []T) float64 {
	if view, ok := g.view.(nn.BatchView[T]); ok {
		return view.BatchLoss(g.par, state)
	}
	return g.view.Loss(g.par, state)
}

// normsAt returns the measurement at t. Only a descent can lack one, and its measurements are in order of time.
func (g *gene[T]) normsAt(t float64) probeNorms {
	if at := slices.IndexFunc(g.measured, func(m probeNorms) bool { return m.time == t }); at >= 0 {
		return g.measured[at]
	}
	next := slices.IndexFunc(g.measured, func(m probeNorms) bool { return m.time > t })
	before, after := g.measured[next-1], g.measured[next]
	share := (t - before.time) / (after.time - before.time)
	return probeNorms{
		time:   t,
		ofRows: before.ofRows + share*(after.ofRows-before.ofRows),
		ofMean: before.ofMean + share*(after.ofMean-before.ofMean),
	}
}

func (g *gene[T]) integrate(panel waitingPanel) error {
	n := float64(g.run.Examples.Len())
	var rowSums, means []float64
	for _, t := range panel.Nodes {
		norms := g.normsAt(t)
		rowSums = append(rowSums, n*norms.ofRows)
		means = append(means, norms.ofMean)
	}
	traces := g.trace.Add(panel.Panel, rowSums)
	energies := panel.batchEnergies
	if g.withMean {
		energies = g.mean.Add(panel.Panel, means)
	}
	for i, stop := range panel.Stops {
		sum := g.closed + math.Sqrt(max(0, energies[i]*traces[i]))/n
		term := GeneTerm{USGD: sum, Energy: energies[i], ProbeLoss: panel.probeLosses[i]}
		if !train.Finite(term.USGD + term.ProbeLoss) {
			return g.run.Diverged(stop.Time)
		}
		if stop.Closes {
			g.closed = sum
		}
		if stop.Checkpoint >= 0 {
			g.terms = append(g.terms, term)
		}
	}
	return nil
}
