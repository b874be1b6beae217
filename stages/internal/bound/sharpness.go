package bound

import (
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/measure"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// Sharpness computes the largest eigenvalue and the trace of the training loss's Hessian.
var Sharpness = define(registry.About{
	Name: "sharpness", Standing: registry.Score,
	Doc: "The largest eigenvalue and the trace of the mean training loss's Hessian, from exact products with it. " +
		"Under descent on all the rows, the first settles near 2/rate (Cohen et al., 2021).",
	Assumes: "The loss is the one that train_loss reports: without weight decay, augmentation or dropout, " +
		"and with batch norm's running statistics. Frozen weights are left out. " +
		"The columns are NULL for a Go plugin's model that has a layer without second derivatives.",
	Example: "run: flow, rows: 10",
	Asks:    []registry.Ability{model.Hessian},
}, sharpnessParams{Rows: 1000, Vectors: 100}, computeSharpness)

type sharpnessParams struct {
	onRun
	Rows    int `param:"rows" min:"1" doc:"The loss is the mean over this many training rows, drawn at random, or over all if there are no more."`
	Vectors int `param:"vectors" min:"2" max:"1e6" doc:"The trace is the mean of vᵀHv over so many random vectors of ±1."`
	Seed    int `param:"seed" doc:"Chooses the rows and the vectors."`
}

type sharpnessRow struct {
	solver.Time
	Top        *float64 `column:"top_eigenvalue" doc:"The largest eigenvalue, by the Lanczos method."`
	Trace      *float64 `column:"hessian_trace" doc:"The trace, as estimated from the vectors."`
	TraceError *float64 `column:"hessian_trace_error" doc:"That estimate's standard error."`
}

func computeSharpness(job *registry.Job, p *sharpnessParams, t *solver.Training) (rows []sharpnessRow, err error) {
	var curvatures []measure.Curvature
	if t.HasWeights() {
		curvatures, err = solver.Replay(job, t, p, curvaturesOf[float32], curvaturesOf[float64])
		if err != nil {
			return nil, err
		}
	}
	for checkpoint, time := range t.Schedule.Checkpoints {
		row := sharpnessRow{Time: solver.Time{T: time}}
		if curvatures != nil {
			c := curvatures[checkpoint]
			row.Top = &c.Top
			row.Trace = new(finite(c.Trace))
			row.TraceError = new(finite(c.TraceError))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// curvaturesOf returns nil for a plugin that lacks the ability, and has not told check so.
func curvaturesOf[T linalg.Float](job *registry.Job, t *solver.Training, run train.Run[T], p *sharpnessParams,
) ([]measure.Curvature, error) {
	// The rows keep their order, so that all of them give the very loss that train_loss reports.
	shuffled := data.Random("sharpness rows", p.Seed, 0).Perm(t.Train.Len())
	positions := shuffled[:min(p.Rows, t.Train.Len())]
	slices.Sort(positions)
	view, ok := run.Network.On(job.For, t.Train.Pick(positions)).(nn.CurvedView[T])
	if !ok || t.NoHessian {
		job.Log.Warn("sharpness is NULL, since the model has no products with the Hessian: see graph.Curved")
		return nil, nil
	}
	const lanczosStates = 12 // The Lanczos method's few vectors in float64 take as much memory as so many states.
	directions := measure.DirectionsAtOnce(len(run.Network.Start()))
	bytes := view.HessianBytes(directions) + run.Network.Footprint(1).State*int64(directions+lanczosStates)
	if err := job.Reserve(bytes, "rows or the model's size"); err != nil {
		return nil, err
	}
	curvatures := make([]measure.Curvature, len(run.Checkpoints))
	for checkpoint := range curvatures {
		hessian := view.Hessian(job.For, run.Network.State(t.Weights(checkpoint+1)))
		progress := func(share float64) { job.Progress((float64(checkpoint) + share) / float64(len(curvatures))) }
		curvatures[checkpoint] = measure.Sharpness(job.For, run.Network, hessian, p.Vectors, p.Seed, progress)
	}
	return curvatures, nil
}
