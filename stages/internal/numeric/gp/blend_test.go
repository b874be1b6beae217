package gp

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// square draws a Latin hypercube of the unit square, with a formula's values and gradients.
func square(seed uint64, n int, f func(a, b float64) float64) (x, targets matrix) {
	rng := rand.New(rand.NewPCG(seed, 0))
	x, targets = linalg.New[float64](n, 2), linalg.New[float64](n, 3)
	at := func(row []float64) float64 { return f(row[0], row[1]) }
	for i, stratum := range rng.Perm(n) {
		x.Row(i)[0] = (float64(i) + rng.Float64()) / float64(n)
		x.Row(i)[1] = (float64(stratum) + rng.Float64()) / float64(n)
		targets.Row(i)[0] = at(x.Row(i))
		fd.Gradient(targets.Row(i)[1:], at, x.Row(i), &fd.Settings{Formula: fd.Central, Step: 1e-6})
	}
	return x, targets
}

// rescues counts the designs, of twelve, on which the fit has under half the error of a warped Gaussian kernel alone.
func rescues(t *testing.T, f func(a, b float64) float64, rows int) (count int) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs many designs")
	}
	tests, truths := square(0, 200, f)
	for seed := range uint64(12) {
		x, targets := square(1+seed, rows, f)
		p := mustFit(t, x, targets, Defaults)
		ofFit := *rkhs.RMSE(p.Predict(tests).Means, truths, 0, 1)

		gaussian := tuner{sample: p.sample, family: rkhs.Gaussian}
		alone, err := gaussian.fit(gaussian.explore())
		if err != nil {
			t.Fatal(err)
		}
		p.blend = newBlend([]*member{alone.member})
		if ofFit < *rkhs.RMSE(p.Predict(tests).Means, truths, 0, 1)/2 {
			count++
		}
	}
	return count
}

// Currin's function is steep, and then flat, at an edge. A Gaussian kernel is the likeliest, and may swing there.
func TestAKernelThatSwingsAtTheEdgeLosesWeight(t *testing.T) {
	currin := func(a, b float64) float64 {
		return -math.Expm1(-1/(2*math.Abs(b))) * (((2300*a+1900)*a+2092)*a + 60) / (((100*a+500)*a+4)*a + 20)
	}
	if got := rescues(t, currin, 20); got < 2 {
		t.Errorf("the blend helped on %d designs", got)
	}
}

// A polynomial whose values span many orders of magnitude draws warps that its corners do not bear out.
func TestWarpsThatPredictWorseAreDropped(t *testing.T) {
	goldsteinPrice := func(a, b float64) float64 {
		a, b = 4*a-2, 4*b-2
		first := 1 + (a+b+1)*(a+b+1)*(19-14*a+3*a*a-14*b+6*a*b+3*b*b)
		return first * (30 + (2*a-3*b)*(2*a-3*b)*(18-32*a+12*a*a+48*b-36*a*b+27*b*b))
	}
	if got := rescues(t, goldsteinPrice, 25); got < 4 {
		t.Errorf("dropping the warps helped on %d designs", got)
	}
}

// Whatever the members' own errors are, the blend's nearly fit its deviations, but for the allowance for tuning.
func TestTheBlendIsCalibratedOnItsOwnErrors(t *testing.T) {
	const rows, allowance = 20, 1 + 5*3/20.0
	x, targets := beam(rand.New(rand.NewPCG(27, 28)), rows)
	p := mustFit(t, x, targets, Defaults)
	leftOut, squares := p.LeaveOut(), 0.0
	for i, deviation := range leftOut.Deviations {
		squares += math.Pow((leftOut.Means.Row(i)[0]-targets.Row(i)[0])/deviation, 2)
	}
	if got := allowance * squares / rows; got < 0.4 || got > 1.1 || len(p.members) < 2 {
		t.Errorf("the mean squared standardized error of %d members is %g", len(p.members), got)
	}
}

// worstError is the largest test error over some designs of 40 rows.
func worstError(t *testing.T, f func(a, b float64) float64) (worst float64) {
	t.Helper()
	tests, truths := square(0, 200, f)
	for seed := range uint64(6) {
		x, targets := square(1+seed, 40, f)
		means := mustFit(t, x, targets, Defaults).Predict(tests).Means
		worst = max(worst, *rkhs.RMSE(means, truths, 0, 1))
	}
	return worst
}

// A ripple that the rows cannot resolve is noise. The values are still good, and so is the other input's derivative.
func TestARippleInOneInputCostsLittleMoreThanItself(t *testing.T) {
	for name, ripple := range map[string]struct{ height, frequency float64 }{
		"slopes as large as the trend's": {0.01, 400},
		"slopes that drown all others":   {0.1, 400},
	} {
		f := func(a, b float64) float64 {
			return (1+a*a)*math.Sin(16*a) + b*b + ripple.height*math.Sin(ripple.frequency*b)
		}
		if got := worstError(t, f) / ripple.height; got > 1.5 {
			t.Errorf("%s: the error is %g times the ripple's height", name, got)
		}
	}
}
