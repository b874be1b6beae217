package bound

import (
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/lpk"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// Gene computes Equation 5 of Chen et al. (2023).
var Gene = define(registry.About{
	Name: "gene", Standing: registry.Score,
	Doc: "A cheap score of generalization from one run, for ranking architectures (Chen et al., 2023, Equation 5). " +
		"Smaller is better.",
	Assumes: "It keeps the run's own kernel and drops the variation between training sets.",
	Example: "run: flow, probe: 6",
	Asks:    []registry.Ability{model.GradientNorms, solver.Path},
}, geneParams{Probe: 600, Estimator: "paper", Every: 1}, scoreGene)

type geneParams struct {
	onRun
	Probe     int    `param:"probe" min:"1" doc:"The kernel's trace is scaled up from this many training rows, drawn at random."`
	Estimator string `param:"estimator" enum:"paper,probe" doc:"paper follows Equation 5. probe does what its authors' code does: the probe also stands in for the batch and the training loss. Batch norm without running statistics then takes that loss over the whole probe at once."`
	Every     int    `param:"every" min:"1" doc:"On a descent, measure the probe's gradients only at every so many steps, and interpolate between. The start and the checkpoints are always measured. So are steps between two measurements that differ by a factor over 1.5."`
	Seed      int    `param:"seed" doc:"Chooses the probe."`
}

func (p *geneParams) assume(f solver.Facts) error {
	hasSteps := f.Schedule.Descends() && !f.Schedule.Elsewhere
	if p.Every > 1 && !hasSteps {
		return registry.Faultf("every", "it counts steps of descent, and the run takes none: leave it out")
	}
	return nil
}

type geneRow struct {
	solver.Time
	Epoch   *float64       `column:"epoch" doc:"Passes over the data, on a descent."`
	USGD    *float64       `column:"u_sgd" doc:"Σ over intervals of √(mean K on the batch · Tr K)/n."`
	Gene    *float64       `column:"gene" doc:"loss + 2·u_sgd."`
	Loss    *float64       `column:"loss" doc:"The training loss, or the probe's if it stands in. Ranking by it alone shows what the kernel adds."`
	Outcome solver.Outcome `column:"outcome" doc:"The run's. If it is diverged or disconnected, the score is NULL."`
}

func scoreGene(job *registry.Job, p *geneParams, t *solver.Training) (rows []geneRow, err error) {
	var terms []lpk.GeneTerm
	outcome, err := t.Attempt(func() (err error) {
		if t.Startless {
			return nil
		}
		terms, err = solver.Replay(job, t, p.probe(t.Train), geneTerms[float32], geneTerms[float64])
		return err
	})
	if err != nil {
		return nil, err
	}
	for checkpoint, time := range t.Schedule.Checkpoints {
		row := geneRow{Time: solver.Time{T: time}, Epoch: t.Epoch(time), Outcome: outcome}
		if outcome != solver.Diverged && terms != nil {
			term := terms[checkpoint]
			loss := t.Scores.Train[checkpoint+1].Loss
			if p.Estimator == "probe" {
				loss = term.ProbeLoss
			}
			row.USGD = &term.USGD
			row.Loss = &loss
			row.Gene = new(loss + 2*term.USGD)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// probe draws its rows at random, since a file may be sorted. They keep the order of the training rows.
func (p *geneParams) probe(training data.Examples) lpk.Probe {
	positions := data.Random("gene", p.Seed, 0).Perm(training.Len())[:min(p.Probe, training.Len())]
	slices.Sort(positions)
	return lpk.Probe{Rows: training.Pick(positions), StandsIn: p.Estimator == "probe", Every: p.Every}
}

func geneTerms[T linalg.Float](
	job *registry.Job, _ *solver.Training, run train.Run[T], probe lpk.Probe,
) ([]lpk.GeneTerm, error) {
	if probe.Every > 1 {
		skipped := min(probe.Every, run.Strides(run.End())) - 1
		if err := job.Reserve(int64(skipped)*run.Footprint().State, "every"); err != nil {
			return nil, err
		}
	}
	if probe.StandsIn {
		if view, ok := run.Network.On(job.For, probe.Rows).(nn.BatchView[T]); ok {
			if err := job.Reserve(view.BatchBytes(), "probe"); err != nil {
				return nil, err
			}
		}
	}
	return lpk.Gene(job.For, run, probe, job.Progress)
}
