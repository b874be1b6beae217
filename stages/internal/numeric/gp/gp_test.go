package gp

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// beam draws rows of a span, a depth and a load, with a beam's sag under that load and its own weight, which runs
// from about 0.5 to 30.
func beam(rng *rand.Rand, n int) (x, targets matrix) {
	x, targets = linalg.New[float64](n, 3), linalg.New[float64](n, 4)
	for i := range n {
		span, depth, load := 1+rng.Float64(), 0.1+0.05*rng.Float64(), 1000+4000*rng.Float64()
		slender := span / depth
		loaded, own := 1e-6*load*slender*slender*slender, 4e-3*span*span*slender*slender
		copy(x.Row(i), []float64{span, depth, load})
		copy(targets.Row(i), []float64{loaded + own, (3*loaded + 4*own) / span, -(3*loaded + 2*own) / depth, loaded / load})
	}
	return x, targets
}

func mustFit(t *testing.T, x, targets matrix, options Options) *Process {
	t.Helper()
	p, err := Fit(nil, x, targets, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

var elsewhere, truth = beam(rand.New(rand.NewPCG(0, 0)), 200)

func testError(p *Process) float64 { return *rkhs.RMSE(p.Predict(elsewhere).Means, truth, 0, 1) }

func changeColumn(m matrix, at int, change func(float64) float64) matrix {
	changed := m.Clone()
	for i := range m.Rows {
		changed.Row(i)[at] = change(m.Row(i)[at])
	}
	return changed
}

func TestGradientsHelpAndIntervalsCover(t *testing.T) {
	rng, designs := rand.New(rand.NewPCG(5, 6)), 8
	if testing.Short() {
		t.Skip("coverage needs many designs")
	}
	covered := 0.0
	for range designs {
		x, targets := beam(rng, 15)
		p := mustFit(t, x, targets, Defaults)
		with, without := testError(p), testError(mustFit(t, x, targets.Block(0, x.Rows, 0, 1), Defaults))
		if with > 0.01 || with > without/2 {
			t.Errorf("the error is %g with gradients, and %g without", with, without)
		}
		predicted := p.Predict(elsewhere)
		for i, deviation := range predicted.Deviations {
			if math.Abs(predicted.Means.Row(i)[0]-truth.Row(i)[0]) <= 1.96*deviation {
				covered += 1 / float64(designs*truth.Rows)
			}
		}
	}
	if covered < 0.9 || covered > 0.99 {
		t.Errorf("the 95%% intervals cover %.3f", covered)
	}
}

func TestThePredictedGradientIsThePredictions(t *testing.T) {
	x, targets := beam(rand.New(rand.NewPCG(7, 8)), 8)
	p := mustFit(t, x, targets, Defaults)
	for _, at := range [][]float64{{1.5, 0.12, 2000}, {5, 0.01, -3000}} {
		got := p.Predict(linalg.Shape(at, 1, 3)).Means.Data[1:]
		for m := range at {
			want := fd.Derivative(func(cell float64) float64 {
				return p.Predict(changeColumn(linalg.Shape(at, 1, 3), m, func(float64) float64 { return cell })).Means.Data[0]
			}, at[m], &fd.Settings{Formula: fd.Central, Step: 1e-4 * p.Spans[m]})
			if math.Abs(got[m]/want-1) > 1e-3 {
				t.Errorf("at %v, input %d: got %g, want %g", at, m, got[m], want)
			}
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	x, targets := beam(rand.New(rand.NewPCG(9, 10)), 12)
	want := testError(mustFit(t, x, targets, Defaults))
	for i, unit := range []struct{ factor, shift float64 }{{1e-6, 0}, {1e6, 0}, {1, 1e6}, {0.3048, -273.15}} {
		input, convert := i%3, func(cell float64) float64 { return cell*unit.factor + unit.shift }
		slopes := changeColumn(targets, 1+input, func(slope float64) float64 { return slope / unit.factor })
		p := mustFit(t, changeColumn(x, input, convert), slopes, Defaults)
		ofInput := *rkhs.RMSE(p.Predict(changeColumn(elsewhere, input, convert)).Means, truth, 0, 1)

		values := targets.Clone()
		floats.Scale(unit.factor, values.Data)
		p = mustFit(t, x, changeColumn(values, 0, func(cell float64) float64 { return cell + unit.shift }), Defaults)
		ofTarget := *rkhs.RMSE(p.Predict(elsewhere).Means, changeColumn(truth, 0, convert), 0, 1) / unit.factor
		if math.Abs(ofInput/want-1) > 0.02 || math.Abs(ofTarget/want-1) > 0.02 {
			t.Errorf("%+v: the error %g became %g on an input, and %g on the target", unit, want, ofInput, ofTarget)
		}
	}
}

func stack(a, b matrix) matrix {
	return linalg.Shape(slices.Concat(a.Data, b.Data), a.Rows+b.Rows, a.Cols)
}

func TestRepeatsNeitherHurtNorFlatter(t *testing.T) {
	x, targets := beam(rand.New(rand.NewPCG(11, 12)), 10)
	scores := func(x, targets matrix) (onTest, leftOut float64) {
		p := mustFit(t, x, targets, Defaults)
		return testError(p), *rkhs.RMSE(p.LeaveOut().Means, targets, 0, 1)
	}
	want, wantLeftOut := scores(x, targets)
	gaps := changeColumn(targets, 1, func(float64) float64 { return math.NaN() })
	if got, leftOut := scores(stack(x, x), stack(gaps, targets)); got != want || math.Abs(leftOut/wantLeftOut-1) > 1e-9 {
		t.Errorf("exact repeats moved the errors from %g and %g to %g and %g", want, wantLeftOut, got, leftOut)
	}
	for _, step := range []float64{1e-9, 1e-3} { // The sag is linear in the load, and so are its derivatives.
		near, nearTargets := changeColumn(x, 2, func(load float64) float64 { return load * (1 + step) }), targets.Clone()
		for i := range near.Rows {
			row, more := nearTargets.Row(i), targets.Row(i)[3]*x.Row(i)[2]*step
			floats.Add(row, []float64{more, 3 * more / x.Row(i)[0], -3 * more / x.Row(i)[1], 0})
		}
		if got, leftOut := scores(stack(x, near), stack(targets, nearTargets)); got > 2*want || leftOut < wantLeftOut/20 {
			t.Errorf("repeats at %g moved the errors from %g and %g to %g and %g", step, want, wantLeftOut, got, leftOut)
		}
	}
}

func TestReplicatesShowTheNoise(t *testing.T) {
	const noise = 0.1
	rng := rand.New(rand.NewPCG(13, 14))
	x, targets := linalg.New[float64](60, 1), linalg.New[float64](60, 1)
	for i := range x.Data {
		x.Data[i] = float64(i % 12)
		targets.Data[i] = math.Sin(x.Data[i]/2) + noise*rng.NormFloat64()
	}
	if got := mustFit(t, x, targets, Defaults).Report().Noise; math.Abs(got/noise-1) > 0.25 {
		t.Errorf("the noise is %g", got)
	}
}

func widen(m matrix, cell func() float64) matrix {
	wider := linalg.New[float64](m.Rows, m.Cols+1)
	for i := range m.Rows {
		copy(wider.Row(i), m.Row(i))
		wider.Row(i)[m.Cols] = cell()
	}
	return wider
}

func TestInputsThatDoNothingChangeNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 16))
	x, targets := beam(rng, 10)
	want := mustFit(t, x, targets, Defaults).Predict(elsewhere).Means.Row(0)
	for name, c := range map[string]struct {
		input             func() float64
		given, derivative float64
	}{
		"constant": {func() float64 { return 0.3 + 0x1p-54*float64(rng.IntN(2)) }, 7, math.NaN()},
		"inert":    {rng.Float64, 0, 0},
	} {
		p := mustFit(t, widen(x, c.input), widen(targets, func() float64 { return c.given }), Defaults)
		got := p.Predict(widen(elsewhere, c.input)).Means.Row(0)
		if !floats.Same(got, append(slices.Clone(want), c.derivative)) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	x, targets := beam(rand.New(rand.NewPCG(17, 18)), 6)
	flat := targets.Clone()
	clear(flat.Data)
	flat.Data[0] = 1
	for message, rows := range map[string][2]matrix{
		"at least three":           {x.Band(0, 2), targets.Band(0, 2)},
		"with different inputs":    {stack(x.Band(0, 2), x.Band(0, 2)), targets.Band(0, 4)},
		"the target is 5 in every": {x, changeColumn(targets, 0, func(float64) float64 { return 5 })},
		"every derivative is zero": {x, flat},
	} {
		if _, err := Fit(nil, rows[0], rows[1], Defaults); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestContradictionsAreFoundAndNamed(t *testing.T) {
	x, targets := beam(rand.New(rand.NewPCG(19, 20)), 30)
	find := func(targets matrix) Contradictions {
		found, _ := errors.AsType[Contradictions](new(Process).prepare(x, targets, true))
		return found
	}
	for _, factor := range []float64{-1, 0, 0.28, 57.3, 1e-3} {
		found := find(changeColumn(targets, 2, func(slope float64) float64 { return slope * factor }))
		isNamed := len(found) == 1 && found[0].Input == 1 && found[0].Belongs == 1
		if !isNamed || math.Abs(found[0].Factor-factor) > 0.05*math.Abs(factor) {
			t.Errorf("a factor of %g: got %#v", factor, found)
		}
	}
	for i := range targets.Rows {
		slices.Reverse(targets.Row(i)[1:])
	}
	if found := find(targets); len(found) != 2 || found[0].Belongs != 2 || found[1].Belongs != 0 {
		t.Errorf("a swap: got %#v", found)
	}
}

func TestRightGradientsRaiseNoAlarm(t *testing.T) {
	rng := rand.New(rand.NewPCG(21, 22))
	for n := 3; n < 30; n += 2 {
		x, targets := beam(rng, n)
		for at := range targets.Data {
			targets.Data[at] *= 1 + 0.03*float64(n%3)*rng.NormFloat64()
		}
		if err := new(Process).prepare(x, targets, true); err != nil {
			t.Errorf("%d rows: %#v", n, err)
		}
	}
}

func TestAClippedTargetIsFitted(t *testing.T) {
	rng := rand.New(rand.NewPCG(25, 26))
	ramp := func(n int) (x, targets matrix) {
		x, targets = linalg.New[float64](n, 2), linalg.New[float64](n, 3)
		for i := range n {
			a, b := rng.Float64(), 1+rng.Float64()
			over := max(0, a-0.7)
			copy(x.Row(i), []float64{a, b})
			copy(targets.Row(i), []float64{over * over * b, 2 * over * b, over * over})
		}
		return x, targets
	}
	x, targets := ramp(25)
	p := mustFit(t, x, targets, Defaults)
	x, targets = ramp(100)
	if got := *rkhs.RMSE(p.Predict(x).Means, targets, 0, 1); got > 1e-3 {
		t.Errorf("the error is %g", got)
	}
}

// What the part leaves is then only rounding, which no iteration can reduce.
func TestTheMatrixFreeSolverEndsIfThePartKnowsAll(t *testing.T) {
	x, targets := linalg.New[float64](100, 1), linalg.New[float64](100, 2)
	for i := range x.Data {
		x.Data[i] = float64(i) / 50
		targets.Row(i)[0], targets.Row(i)[1] = math.Sincos(x.Data[i])
	}
	p := mustFit(t, x, targets, Options{Tuned: 30, Factored: 80})
	if got := p.Predict(linalg.Shape([]float64{0.777}, 1, 1)).Means.Data[0]; math.Abs(got-math.Sin(0.777)) > 1e-6 {
		t.Errorf("got %g", got)
	}
}

func TestTheMatrixFreeSolverUsesAllTheRows(t *testing.T) {
	x, targets := beam(rand.New(rand.NewPCG(23, 24)), 60)
	for i := range 20 {
		targets.Row(i)[1+i%3] = math.NaN()
	}
	p := mustFit(t, x, targets, Options{Tuned: 25, Factored: 30})
	m := p.members[0]
	ofAll := testError(p)
	if report := p.Report(); report.FactoredRows >= 30 || m.fitted.centres.Rows != x.Rows || len(p.members) != 1 {
		t.Errorf("it did not iterate: %+v", report)
	}
	if slices.ContainsFunc(p.LeaveOut().Deviations, math.IsNaN) {
		t.Error("a training row has no prediction")
	}
	m.fitted = m.surface(m.mean, m.alpha)
	if ofPart := testError(p); ofAll > 0.75*ofPart {
		t.Errorf("the error is %g from all the rows, and %g from the part", ofAll, ofPart)
	}
}
