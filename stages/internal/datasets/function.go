package datasets

import (
	"cmp"
	"math"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/testfunc"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Function samples a test function and its gradient.
var Function = registry.DefineValue(registry.About{
	Section: registry.Datasets, Name: "function", Quick: true,
	Doc: "Values and exact gradients of amplitude·f(stretch·x) at uniform random points. " +
		"Noise goes on the training rows alone, so test errors are distances from the true function.",
	Example: "name: branin, n: 20, domain: [0, 2]",
}, functionParams{Domain: []float64{-1, 1}, N: 30, NTest: 100, Amplitude: 1, Stretch: 1}, sampleFunction)

type functionParams struct {
	Name          string    `param:"name,required" enum:"styblinski_tang,ackley,beale,booth,branin,mccormick,rosenbrock" doc:"The function f."`
	Dim           *int      `param:"dim" min:"1" max:"10000" doc:"Its inputs. Default: the fewest that it can have."`
	Domain        []float64 `param:"domain" min:"-1e9" max:"1e9" doc:"The ends of each coordinate's interval."`
	N             int       `param:"n" min:"1" max:"1e9" doc:"Training rows. With one seed, a larger sample extends a smaller."`
	NTest         int       `param:"n_test" min:"0" max:"1e9" doc:"Test rows."`
	Amplitude     float64   `param:"amplitude" min:"-1e30" max:"1e30" doc:"Multiplies the values."`
	Stretch       float64   `param:"stretch" above:"0" max:"1e9" doc:"Multiplies the inputs."`
	Noise         float64   `param:"noise" min:"0" doc:"The standard deviation of Gaussian noise on the values."`
	GradientNoise float64   `param:"gradient_noise" min:"0" doc:"The same, on each derivative."`
	Seed          int       `param:"seed" doc:"Chooses the points and the noise."`
}

func (p *functionParams) Check() error {
	f := testfunc.Formulas[p.Name]
	p.Dim = cmp.Or(p.Dim, new(f.MinDim))
	switch {
	case *p.Dim < f.MinDim:
		return registry.Faultf("dim", "%s needs at least %d", p.Name, f.MinDim)
	case f.MaxDim > 0 && *p.Dim > f.MaxDim:
		return registry.Faultf("dim", "%s has %d inputs", p.Name, f.MaxDim)
	case len(p.Domain) != 2 || p.Domain[0] >= p.Domain[1]:
		return registry.Faultf("domain", "write it as [low, high]")
	}
	return nil
}

func (p *functionParams) Facts() dataset.Facts {
	return dataset.Facts{Rows: p.N, Width: *p.Dim, Numbers: true, NotImages: true, Gradients: true}
}

// searches remembers Lipschitz constants, which cost more to find than a small job and are the same for every seed.
var searches sync.Map

// lipschitz returns the largest gradient norm of amplitude·f(stretch·x), from that of f on the stretched domain.
func lipschitz(g dataset.Generator) float64 {
	cube := dataset.Generator{Name: g.Name, Dim: g.Dim, Low: g.Stretch * g.Low, High: g.Stretch * g.High}
	search := func() float64 { return testfunc.Formulas[cube.Name].Lipschitz(cube.Dim, cube.Low, cube.High) }
	once, _ := searches.LoadOrStore(cube, sync.OnceValue(search))
	return math.Abs(g.Amplitude) * g.Stretch * once.(func() float64)()
}

type functionRow struct {
	N         int     `column:"n" doc:"Training rows."`
	NTest     int     `column:"n_test" doc:"Test rows."`
	Features  int     `column:"features" doc:"Inputs of a row."`
	Lipschitz float64 `column:"lipschitz" doc:"The largest gradient norm on the domain, as a numerical search finds it."`
}

// numbersPerValue is a generous count of the numbers that a job holds for each input and target, with their
// gradients and the copies that appending and storing make.
const numbersPerValue = 8

func sampleFunction(job *registry.Job, p *functionParams) (*dataset.Dataset, []functionRow, error) {
	values := (p.N + p.NTest) * (*p.Dim + 1)
	if err := job.Reserve(linalg.Bytes[float64](numbersPerValue*values), "n, n_test or dim"); err != nil {
		return nil, nil, err
	}
	exact := dataset.Generator{
		Name: p.Name, Dim: *p.Dim, Low: p.Domain[0], High: p.Domain[1], Amplitude: p.Amplitude, Stretch: p.Stretch,
	}
	noisy := exact
	noisy.Noise = p.Noise
	noisy.GradientNoise = p.GradientNoise

	inputs := &data.Inputs{}
	train := noisy.Draw(data.Random("function", p.Seed, trainStream), p.N, inputs)
	test := exact.Draw(data.Random("function", p.Seed, testStream), p.NTest, inputs)
	d := &dataset.Dataset{Inputs: inputs, Generator: &noisy, Train: splitOf(train), Test: splitOf(test)}
	row := functionRow{N: p.N, NTest: p.NTest, Features: *p.Dim, Lipschitz: lipschitz(exact)}
	return d, []functionRow{row}, nil
}
