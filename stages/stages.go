// Package stages lists the built-in kinds of stage. Each is a thin file in a package below: parameters in, a call
// into the numerics, a table out. A plugin may import the packages beside this file. The rest are below internal.
package stages

import (
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/analysis"
	"github.com/boundlab/boundlab/stages/internal/bound"
	"github.com/boundlab/boundlab/stages/internal/command"
	"github.com/boundlab/boundlab/stages/internal/datasets"
	"github.com/boundlab/boundlab/stages/internal/plot"
	"github.com/boundlab/boundlab/stages/internal/surrogate"
	"github.com/boundlab/boundlab/stages/internal/torch"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/solver"
)

// All returns the built-in stages. Add your own with its method With.
var All = sync.OnceValue(func() registry.Registry {
	all := registry.Registry{}.With(
		datasets.MNIST,
		datasets.CIFAR10,
		datasets.CIFAR100,
		datasets.Table,
		datasets.Function,
		datasets.Sample,

		model.MLP,
		model.Layers,
		model.NASBench201,
		torch.Model,
		model.Gaussian,
		model.Matern52,
		model.Matern72,

		solver.GradientFlow,
		solver.StochasticGradientFlow,
		solver.GradientDescent,
		solver.Adam,
		solver.TrainedElsewhere,
		solver.KernelRidge,
		surrogate.GaussianProcess,

		bound.LossPathKernel,
		bound.Gene,
		bound.ZeroCost,
		bound.InfiniteWidth,
		bound.NTKCaoGu,
		bound.NTKArora,
		bound.VCDimension,
		bound.SpectralNorm,
		bound.NormConstrained,
		bound.Stability,
		bound.Holdout,
		bound.PACBayes,
		bound.Measures,
		bound.Sharpness,
		bound.Sobolev,

		analysis.KernelMachine,
		analysis.Compute,
		analysis.Summarize,
		analysis.Select,
		analysis.Correlate,
		analysis.CombineRanks,
		analysis.Crossover,
		analysis.ExtremeValue,

		plot.Line,
		plot.Scatter,
		plot.Heatmap,
		plot.Histogram,

		command.Dataset,
		command.Bound,
		command.Analysis,
	)
	identify(all, newCode())
	for _, kind := range all {
		kind.Unusable = linalg.CheckKernels()
	}
	return all
})
