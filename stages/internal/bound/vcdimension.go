package bound

import (
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/solver"
)

// VCDimension computes the bound of Bartlett et al. (2019).
var VCDimension = define(registry.About{
	Name: "vc_dimension", Standing: registry.Estimate, Quick: true,
	Doc: "The VC-dimension bound L·p·ln p/√n, for L trained arrays of weights (vectors aside) and p trained " +
		"parameters, as Chen et al. (2023) tabulate it.",
	Assumes: "It leaves out constants, and is proved for piecewise-linear activations.",
	Example: "run: flow",
	Asks:    []registry.Ability{model.Weights},
}, onRun{}, func(_ *registry.Job, _ *onRun, t *solver.Training) ([]boundRow, error) {
	depth := float64(t.Depth())
	p := float64(t.Parameters())
	n := float64(t.Train.Len())
	return []boundRow{{new(depth * p * math.Log(p) / math.Sqrt(n))}}, nil
})
