package pacbayes

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

func certify(network []Layer, rows data.Examples, epochs int) Certificate {
	p := Search{Network: network, Rows: rows, Epochs: epochs, Delta: 0.05}.Run(nil, func(float64) {})
	return Certify(nil, p, rows, 0.05, Draws{AtLeast: 30_000})
}

// newDescent has layers away from the prior, and an encoding with fewer groups than inputs.
func newDescent(rng *rand.Rand, outputs int) *descent {
	const inputs = mostGroups + 8
	s := Search{Network: randomNetwork(rng, nn.Tanh, inputs, 4, 3, outputs)}
	s.Rows = randomRows(rng, 50, inputs, max(2, outputs), 1)
	shrink := shrinkings(s.Network[0], s.Rows, 0)[0]
	d := &descent{Search: s, inputs: newFeatures(nil, rng, shrink, s.Rows, s.Rows), noise: s.noisePool(rng)}
	for k, layer := range s.Network {
		l := newLearner(layer, d.inputsOf(k), -3)
		for _, values := range [][]float32{l.mean.value.Data, l.spread.value.Data} {
			for i := range values {
				values[i] += 0.3 * float32(rng.NormFloat64())
			}
		}
		d.layers = append(d.layers, l)
	}
	return d
}

func TestTheGradientsAreThoseOfTheObjective(t *testing.T) {
	for _, outputs := range []int{1, 3} {
		rng := rand.New(rand.NewPCG(1, 1))
		d := newDescent(rng, outputs)
		const penalty = 0.001
		var scratch linalg.Scratch[float32]
		delta := scratch.Matrix(d.Rows.Len(), outputs)
		objective := func() float64 {
			sameNoise := rand.New(rand.NewPCG(2, 2))
			loss := surrogate{steps: 1}
			loss.apply(d.forward(nil, &scratch, sameNoise, 0, d.Rows.Len()), d.Rows.Targets, delta, 0)
			sum := 2 * loss.meanLoss // the running mean took half of it
			for _, l := range d.layers {
				sum += penalty * l.kl()
			}
			return sum
		}
		objective()
		for k, back := len(d.layers)-1, delta; k >= 0; k-- {
			back = d.layers[k].backward(nil, &scratch, back, penalty, k > 0)
		}
		check := func(what string, k int, got float64, move func(by float64)) {
			const step = 3e-3
			move(step)
			above := objective()
			move(-2 * step)
			want := (above - objective()) / (2 * step)
			move(step)
			if math.Abs(got-want) > 0.01*math.Abs(want)+2e-5 {
				t.Errorf("%d outputs, layer %d: the slope in %s is %v, want %v", outputs, k, what, got, want)
			}
		}
		for k, l := range d.layers {
			check("the prior", k, l.point.gradient, func(by float64) { l.point.value += by })
			for what, p := range map[string]parameter{"the means": l.mean, "the spreads": l.spread} {
				direction := d.noise[:len(p.value.Data)]
				move := func(by float64) { linalg.Axpy(p.value.Data, direction, float32(by)) }
				check(what, k, linalg.Dot(p.gradient.Data, direction), move)
			}
		}
	}
}

func TestThePosteriorIsWhatWasTrained(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	d := newDescent(rng, 3)
	var scratch linalg.Scratch[float32]
	d.forward(nil, &scratch, rng, 0, d.Rows.Len())
	for k, l := range d.layers {
		if got, want := (Posterior{l.gaussian()}).KL(), l.kl(); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("layer %d has the KL %v, and had %v in training", k, got, want)
		}
	}
}

func TestInputsWithoutLeadingDirectionsAreKeptWhole(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	const width = 2 * mostDirections
	rows := randomRows(rng, 600, width, 2, 12)
	network := randomNetwork(rng, "", width, 1)
	encode := func() *features { return newFeatures(nil, rng, shrinkings(network[0], rows, 0)[0], rows, rows) }
	if got := encode().x.Cols; got != width+1 {
		t.Errorf("rows of noise keep %d directions", got)
	}
	if c := certify(network, rows, 100); c.Bound > 0.2 {
		t.Errorf("got %+v", c)
	}
	for i := range rows.Inputs.Numbers {
		rows.Inputs.Numbers[i] /= 1 + float64(i%width)/10
	}
	if got := encode().x.Cols; got != mostDirections {
		t.Errorf("rows that fade keep %d directions", got)
	}
}

// Only the two small inputs tell the class.
func TestRawUnitsCostLittle(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	rows, network := randomRows(rng, 2000, 4, 2, 3), randomNetwork(rng, nn.ReLU, 4, 2, 1)
	tidy := certify(network, rows, 60)
	for i := range rows.Inputs.Numbers {
		rows.Inputs.Numbers[i] *= []float64{0.01, 1, 2000, 1e9}[i%4]
	}
	if raw := certify(network, rows, 60); tidy.Bound > 0.12 || raw.Bound > tidy.Bound+0.1 {
		t.Errorf("tidy rows give %+v, and raw ones %+v", tidy, raw)
	}
}

func TestAwkwardRowsStillGetABound(t *testing.T) {
	for _, factor := range []float64{0, 1e-200, 1e-30, 1e30, 1e300} {
		for _, n := range []int{1, 30} {
			rng := rand.New(rand.NewPCG(1, 1))
			rows := randomRows(rng, n, 40, 2, 0)
			linalg.Scale(rows.Inputs.Numbers, rows.Inputs.Numbers, factor)
			c := certify(randomNetwork(rng, nn.Softplus, 40, 2, 1), rows, 24)
			if !(c.Bound > 0.5 && c.Bound <= 1) || !isFinite(c.KL) { // the labels are random
				t.Errorf("%d rows times %v: got %+v", n, factor, c)
			}
		}
	}
}

// No linear function of these rows does better than guessing, so a descent that paid for KL at once would stay there.
func TestTheSearchGetsPastGuessing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	rows := randomRows(rng, 500, 4, 2, 0)
	for i := range rows.Targets {
		x := rows.Inputs.Numbers[4*i:]
		rows.Targets[i] = (1 + math.Copysign(1, x[0]*x[1])) / 2
	}
	if c := certify(randomNetwork(rng, nn.ReLU, 4, 8, 1), rows, 400); c.Bound > 0.35 {
		t.Errorf("got %+v", c)
	}
}
