package bound

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/solver"
)

// Sobolev computes Theorem 1 of ul Abdeen et al.
var Sobolev = registry.Define(registry.About{
	Section: registry.Bounds, Name: "sobolev", Standing: registry.Estimate, Quick: true,
	Doc: "The bound on the squared error of kernel_ridge in Theorem 1 of ul Abdeen, Jia, Kekatos and Jin. " +
		"It needs 0 < λ ≤ 1.",
	Assumes: "Its constants make it huge (1e10 is usual), so only its rate in n informs. " +
		"Its Poincaré step holds only for an error of zero mean, and its Lemma 4 (‖f‖ ≤ M/√λ) can fail for β > 0. " +
		"The capacity and decay parameters are taken as given.",
	Example: "run: ridge, decay: 1",
}, sobolevParams{Exponent: 0.5, Constant: 1, Decay: 0.5, Delta: 0.05}, boundSobolev)

type sobolevParams struct {
	Run           registry.Input[*solver.Regression] `param:"run,required" doc:"The kernel_ridge to bound."`
	Diameter      *float64                           `param:"diameter" above:"0" doc:"τ, of the domain. Default: the diagonal of the training rows' bounding box."`
	ValueLimit    *float64                           `param:"value_limit" min:"0" doc:"M. Default: the largest |y| of the training rows."`
	GradientLimit *float64                           `param:"gradient_limit" min:"0" doc:"B. Default: their largest |∂y/∂x|."`
	Exponent      float64                            `param:"capacity_exponent" above:"0" doc:"s, in ln N(η) ≤ c_s·η^(−s) for the covering numbers."`
	Constant      float64                            `param:"capacity_constant" above:"0" doc:"The theorem's constant c_s, which goes with capacity_exponent."`
	Decay         float64                            `param:"decay" above:"0" max:"1" doc:"The approximation error is taken as λ^decay."`
	Delta         float64                            `param:"delta" above:"0" below:"1" doc:"The δ of the theorem."`
}

func (p *sobolevParams) Check() error {
	ridge, ok := p.Run.Params.(*solver.RidgeParams)
	if !ok {
		return nil
	}
	rows := dataset.FactsOf(ridge.Data).Rows
	if rows == 0 && ridge.LambdaPower != 0 { // λ depends on an n that is not known yet.
		return nil
	}
	return checkLambda(ridge.LambdaAt(max(1, rows)))
}

func checkLambda(lambda float64) error {
	if lambda <= 0 || lambda > 1 {
		return registry.Faultf("run", "its λ is %g, and the theorem needs 0 < λ ≤ 1", lambda)
	}
	return nil
}

type sobolevRow struct {
	Kappa     float64 `column:"kappa" doc:"√ of the largest diagonal entry of the Gram matrix, derivatives included."`
	Factor    float64 `column:"poincare_factor" doc:"τ²/(τ² + π²β)."`
	NormBound float64 `column:"sobolev_norm_bound" doc:"The braces of the paper's Equation 10."`
	Bound     float64 `column:"bound" doc:"sobolev_norm_bound times poincare_factor, which bounds the mean squared error."`
}

// largest is the greatest size among the values. A derivative that was not observed is NaN, and has none.
func largest(values []float64) *float64 {
	size := 0.0
	for _, x := range values {
		if !math.IsNaN(x) {
			size = max(size, math.Abs(x))
		}
	}
	return &size
}

// boxDiagonal is that of the rows' bounding box.
func boxDiagonal(x matrix) float64 {
	low, high := slices.Clone(x.Row(0)), slices.Clone(x.Row(0))
	for i := range x.Rows {
		linalg.Widen(low, high, x.Row(i))
	}
	return floats.Distance(low, high, 2)
}

func boundSobolev(job *registry.Job, p *sobolevParams) ([]sobolevRow, error) {
	fit, err := p.Run.Load(job)
	if err != nil {
		return nil, err
	}
	d, err := dataset.Open(job, fit.Data)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkLambda(fit.Lambda), requireFreshRows(d.Train.Len(), d.Pool)); err != nil {
		return nil, err
	}
	x := data.Matrix[float64](job.For, d.Train, 1)
	observed := d.Train.Observations()
	derivatives := observed.Block(0, x.Rows, 1, observed.Cols).Clone().Data
	theorem := rkhs.Theorem{
		N: x.Rows, Dimension: x.Cols, Lambda: fit.Lambda, Beta: fit.Beta, KappaSquared: fit.KappaSquared(),
		Diameter:      *cmp.Or(p.Diameter, new(boxDiagonal(x))),
		ValueLimit:    *cmp.Or(p.ValueLimit, largest(d.Train.Targets)),
		GradientLimit: *cmp.Or(p.GradientLimit, largest(derivatives)),
		Exponent:      p.Exponent, Constant: p.Constant, Decay: p.Decay, Delta: p.Delta,
	}
	if theorem.Diameter == 0 && fit.Beta > 0 {
		return nil, registry.Faultf("diameter", "the training rows are all one point, so give the domain's")
	}
	factor, norm := theorem.PoincareFactor(), theorem.SobolevNormBound()
	row := sobolevRow{Kappa: math.Sqrt(theorem.KappaSquared), Factor: factor, NormBound: norm, Bound: factor * norm}
	return []sobolevRow{row}, nil
}
