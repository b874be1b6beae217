package bound

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/lpk"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/solver"
)

// LossPathKernel estimates Theorems 3 and 5 and Corollary 1 of Chen et al. (2023).
var LossPathKernel = define(registry.About{
	Name: "loss_path_kernel", Standing: registry.Estimate,
	Doc: "The loss path kernel bound on the generalization gap (Chen et al., 2023). " +
		"It trains the run again on resamples of its data, and measures how far their kernels and losses differ: " +
		"Theorem 3, or Theorem 5 on batches, and Corollary 1.",
	Assumes: "The maxima are over a finite family of resamples, so they estimate the theorem's suprema from below. " +
		"The theorem needs a bounded loss, and loss_range is only the largest that was seen. " +
		"On a descent the kernel approximates a flow's. The initial weights must not have seen the training rows: " +
		"given weights are checked against the test rows, and without any are taken on trust. " +
		"Resamples come from a sample's whole source, which may include the rows that it is tested on.",
	Example: "run: flow, resamples: [2, 4]",
	Asks:    []registry.Ability{model.Outputs, solver.Retraining},
}, lpkParams{Terms: []string{"u1", "u2"}, Delta: 0.05}, estimateLPK)

type lpkParams struct {
	onRun
	Resamples []int                              `param:"resamples" min:"1" max:"100000" doc:"How many to draw, 20 unless there are sets. Several counts give rows for each, at the cost of the largest."`
	Sets      []registry.Input[*dataset.Dataset] `param:"sets" doc:"Datasets to use in place of resamples, each as large as the run's."`
	Terms     []string                           `param:"terms" enum:"u1,u2,trace" doc:"What to compute. u2 alone needs no kernel. trace gives b, trace and entry without the n × n kernel that u1 needs."`
	Delta     float64                            `param:"delta" above:"0" below:"1" doc:"The δ of the theorem's confidence term."`
	LossRange *float64                           `param:"loss_range" above:"0" doc:"The loss's upper limit. Default: the largest loss of any member on the training rows, and at least 1."`
	Seed      int                                `param:"seed" doc:"Chooses the resamples."`
}

// defaultResamples is the number in the paper's main experiment.
const defaultResamples = 20

// Check also fills in the default count and sorts the lists, so that equal requests have one key.
func (p *lpkParams) Check() error {
	switch {
	case len(p.Sets) > 0 && p.Resamples != nil:
		return registry.Faultf("sets", "give resamples or sets, not both")
	case len(p.Terms) == 0:
		return registry.Faultf("terms", "name at least one")
	case len(p.Sets) > 0:
		p.Resamples = []int{len(p.Sets)}
	case len(p.Resamples) == 0:
		p.Resamples = []int{defaultResamples}
	}
	p.Resamples = slices.Compact(slices.Sorted(slices.Values(p.Resamples)))
	p.Terms = slices.Compact(slices.Sorted(slices.Values(p.Terms)))
	for _, set := range p.Sets {
		if err := dataset.RequireTargets("sets", set); err != nil {
			return err
		}
	}
	return nil
}

// assume lets the default terms through for any run. Where the kernel does not describe the path, u2 still holds.
func (p *lpkParams) assume(f solver.Facts) error {
	if !slices.Contains(p.Terms, "u2") {
		return f.Require(kernelAbilities...)
	}
	return nil
}

// kernelAbilities are what u1 and trace ask of a run.
var kernelAbilities = []registry.Ability{model.Kernels, model.OneMode, solver.GradientPath}

type lpkRow struct {
	solver.Time
	Resamples  int      `column:"resamples,key" doc:"Members of the family, besides the run itself."`
	TrainLoss  float64  `column:"train_loss,main" doc:"The run's mean loss on its training rows."`
	TestLoss   *float64 `column:"test_loss,main" doc:"The run's mean loss on its test rows."`
	Gap        *float64 `column:"gap,main" noise:"1e-4" doc:"test_loss − train_loss, which the bound is for."`
	B          *float64 `column:"b" doc:"√ of the largest mean kernel on a member's own rows."`
	Trace      *float64 `column:"trace" doc:"The largest Σ K(z_i, z_i)."`
	Spread     *float64 `column:"spread" doc:"Σ over i ≠ j of ½(max − min) of K(z_i, z_j)."`
	Entry      *float64 `column:"entry" doc:"The largest K(z_1, z_2), with the term trace."`
	U1         *float64 `column:"u1,main" doc:"b·√(trace + spread)/n. On batches it is the sum of that over the intervals, and its parts are NULL. NULL where the kernel does not describe the path: with momentum, weight decay, augmentation, adam, batch norm or dropout."`
	U2         *float64 `column:"u2,main" doc:"The largest mean absolute difference between two members' losses."`
	Rademacher *float64 `column:"rademacher,main" doc:"min(u1, u2), the bound on the Rademacher complexity."`
	Lower      *float64 `column:"rademacher_lower" doc:"b·√(trace/2)/n (Theorem 7), a floor under u1 but not under u2."`
	LossRange  float64  `column:"loss_range" doc:"As given, or max(1, the largest loss of any member on the training rows)."`
	Confidence float64  `column:"confidence" doc:"3·loss_range·√(ln(2/δ)/2n)."`
	GapBound   *float64 `column:"gap_bound,main" doc:"2·rademacher + confidence."`
	LossBound  *float64 `column:"loss_bound" doc:"train_loss + gap_bound, a bound on the population loss."`
}

func estimateLPK(job *registry.Job, p *lpkParams, t *solver.Training) ([]lpkRow, error) {
	if err := requireUnseenRows(t); err != nil {
		return nil, err
	}
	resample, err := p.resampler(job, t)
	if err != nil {
		return nil, err
	}
	hasKernel := t.Facts().Has(kernelAbilities...)
	terms := lpk.Terms{
		U1:    hasKernel && slices.Contains(p.Terms, "u1"),
		U2:    slices.Contains(p.Terms, "u2"),
		Trace: hasKernel && slices.Contains(p.Terms, "trace") && !t.Schedule.Batched(),
	}
	var estimates [][]lpk.Estimate
	outcome, err := t.Attempt(func() (err error) {
		request := familyRequest{lpk.Request{Resample: resample, Counts: p.Resamples, Terms: terms}, p}
		estimates, err = solver.Replay(job, t, request, estimateFamily[float32], estimateFamily[float64])
		return err
	})
	if !outcome.HasWeights() {
		blank := make([]lpk.Estimate, len(t.Schedule.Checkpoints))
		estimates = slices.Repeat([][]lpk.Estimate{blank}, len(p.Resamples))
		terms = lpk.Terms{}
	}
	var rows []lpkRow
	for group, byCheckpoint := range estimates {
		for checkpoint, e := range byCheckpoint {
			row := p.row(t, checkpoint, e, terms)
			row.Resamples = p.Resamples[group]
			rows = append(rows, row)
		}
	}
	return rows, err
}

func (p *lpkParams) row(t *solver.Training, checkpoint int, e lpk.Estimate, terms lpk.Terms) lpkRow {
	n := t.Train.Len()
	at := checkpoint + 1 // Scores start at t = 0.
	row := lpkRow{TrainLoss: t.Scores.Train[at].Loss, TestLoss: t.TestLoss(at), LossRange: max(1, e.Worst)}
	row.T = t.Schedule.Checkpoints[checkpoint]
	if row.TestLoss != nil {
		row.Gap = new(*row.TestLoss - row.TrainLoss)
	}
	if p.LossRange != nil {
		row.LossRange = *p.LossRange
	}
	row.Confidence = lpk.Confidence(row.LossRange, p.Delta, n)
	if (terms.U1 || terms.Trace) && !t.Schedule.Batched() {
		row.B = &e.B
		row.Trace = &e.Trace
		row.Lower = new(e.Lower(n))
		if terms.U1 {
			row.Spread = &e.Spread
		}
	}
	if terms.Trace {
		row.Entry = &e.Entry
	}
	rademacher := math.Inf(1)
	if terms.U1 {
		row.U1 = &e.U1
		rademacher = e.U1
	}
	if terms.U2 {
		row.U2 = &e.U2
		rademacher = min(rademacher, e.U2)
	}
	if terms.U1 || terms.U2 { // Corollary 1
		gapBound := 2*rademacher + row.Confidence
		row.Rademacher = &rademacher
		row.GapBound = &gapBound
		row.LossBound = new(row.TrainLoss + gapBound)
	}
	return row
}
