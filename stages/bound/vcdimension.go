package bound

import (
	"math"

	"github.com/boundlab/boundlab/registry"
)

// VCDimension computes the bound of Bartlett et al. (2019).
var VCDimension = registry.Define(registry.About{
	Section: registry.Bounds, Name: "vc_dimension", Standing: registry.Estimate, Quick: true,
	Doc:     "The VC-dimension bound L·p·ln p/√n, for L weight matrices and p parameters, as Chen et al. (2023) tabulate it.",
	Assumes: "It leaves out constants, and is proved for piecewise-linear activations.",
	Example: "run: flow",
}, onMLP{}, func(job *registry.Job, p *onMLP) ([]boundRow, error) {
	t, err := p.open(job)
	if err != nil {
		return nil, err
	}
	count := float64(t.Parameters())
	return []boundRow{{new(float64(t.MLP.Depth()) * count * math.Log(count) / math.Sqrt(float64(t.Train.Len())))}}, nil
})
