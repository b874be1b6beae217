package bound

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/lpk"
	"github.com/boundlab/boundlab/stages/solver"
)

// Gene computes Equation 5 of Chen et al. (2023).
var Gene = registry.Define(registry.About{
	Section: registry.Bounds, Name: "gene",
	Doc:     "A cheap score of generalization from one run, for ranking architectures (Chen et al., 2023, Equation 5). Smaller is better.",
	Assumes: "It is a score, not a bound: it keeps the run's own kernel and drops the variation between training sets.",
	Example: "run: flow, probe: 6",
}, geneParams{Probe: 600, Estimator: "paper"}, scoreGene)

type geneParams struct {
	onRun
	Probe     int    `param:"probe" min:"1" doc:"The kernel's trace is scaled up from this many of the first training rows."`
	Estimator string `param:"estimator" enum:"paper,probe" doc:"paper follows Equation 5. probe does what its authors' code does: the probe also stands in for the batch and the training loss."`
}

type geneRow struct {
	solver.Time
	solver.Passes
	USGD    *float64       `column:"u_sgd" doc:"Σ over intervals of √(mean K on the batch · Tr K)/n."`
	Gene    *float64       `column:"gene" doc:"The training loss + 2·u_sgd."`
	Outcome solver.Outcome `column:"outcome" doc:"trained or, for nas_bench_201, diverged or disconnected. The score is then NULL."`
}

func scoreGene(job *registry.Job, p *geneParams) (rows []geneRow, err error) {
	t, err := solver.Open(job, p.Run)
	if err != nil {
		return nil, err
	}
	var terms []lpk.GeneTerm
	outcome, err := t.Judge(func() (err error) {
		terms, err = geneTerms(job, t, p.Probe, p.Estimator == "probe")
		return err
	})
	if err != nil {
		return nil, err
	}
	for checkpoint, time := range t.Schedule.Checkpoints {
		row := geneRow{Time: solver.Time{T: time}, Passes: solver.Passes{Epoch: t.Epoch(time)}, Outcome: outcome}
		if outcome == solver.Trained {
			term, loss := terms[checkpoint], t.Scores.Train[checkpoint+1].Loss
			if p.Estimator == "probe" {
				loss = term.ProbeLoss
			}
			row.USGD, row.Gene = &term.USGD, new(loss+2*term.USGD)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func geneTerms(job *registry.Job, t *solver.Training, probe int, standIn bool) ([]lpk.GeneTerm, error) {
	if t.Double() {
		return geneTermsIn[float64](job, t, probe, standIn)
	}
	return geneTermsIn[float32](job, t, probe, standIn)
}

func geneTermsIn[T linalg.Float](job *registry.Job, t *solver.Training, probe int, standIn bool) ([]lpk.GeneTerm, error) {
	run := solver.Replay[T](t)
	if err := job.Reserve(run.PathBytes(), "n, batch_size or the model's size"); err != nil {
		return nil, err
	}
	return lpk.Gene(job.For, run, probe, standIn, job.Progress)
}
