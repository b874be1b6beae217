package property

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
)

func TestKernelRidge(t *testing.T) {
	forEachInput(t, func(t *trial) {
		size := shape{t.between(1, 40), oneOf(t.source, 1, 2, 3, 4, 12), 1, 0}
		kernel := oneOf(t.source, "gaussian", "matern52", "matern72")
		ridge := oracle.Ridge{Kernel: kernel, Length: 1, Lambda: t.magnitude(1e-9, 0.1), Beta: oneOf(t.source, 0, 1.)}
		if t.seed%12 == 11 { // so many unknowns that the default is to iterate
			size.features = t.between(2, 4)
			size.rows = 1510/(1+int(ridge.Beta)*size.features) + 1
		}
		rows := t.normal(size, size.rows+20, 0)
		gradients := make([][]float64, len(rows))
		slope := oneOf(t.source, 1, 1, t.magnitude(1e-6, 1e6))
		for i, row := range rows {
			gradients[i] = make([]float64, size.features)
			gradients[i][0] = 2 * slope * math.Cos(2*row.X[0])
			gradients[i][size.features-1] += slope
			if t.seed%2 == 1 { // the fit can be nearly exact
				rows[i].Y = math.Sin(2*row.X[0]) + row.X[size.features-1]
			}
		}
		notes := t.spoil(rows, size.rows, true)
		roles := "target: y"
		if t.chance(0.7) {
			ridge.Length = rounded(t.magnitude(0.3, 10) * oneOf(t.source, 1,
				floats.Distance(rows[0].X, rows[size.rows].X, 2)+1e-9))
			kernel += fmt.Sprint(", length: ", ridge.Length)
		}
		if ridge.Beta > 0 {
			var names []string
			for j := range size.features {
				names = append(names, fmt.Sprint("g", j))
			}
			roles += ", gradients: " + list(names)
			t.write("train.csv", csv(rows[:size.rows], gradients))
			t.write("test.csv", csv(rows[size.rows:], gradients[size.rows:]))
		} else {
			t.write("train.csv", csv(rows[:size.rows], nil))
			t.write("test.csv", csv(rows[size.rows:], nil))
		}
		t.run(`# %d rows of %d: %s
datasets: {data: {use: table, path: train.csv, test: test.csv, %s}}
models: {kernel: {use: %s}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: data, lambda: %v}}
bounds: {theorem: {use: sobolev, run: fit, diameter: 2}}`, size.rows, size.features, notes, roles, kernel, ridge.Lambda)
		if t.table("fit") != nil {
			t.tally(compared)
			claims := ridgeClaims(ridge, rows, gradients, size.rows)
			if t.table("fit").Column("rkhs_norm").Null[0] {
				t.tally("with an rkhs_norm that rounding hides")
				claims = slices.DeleteFunc(claims, func(c claim) bool { return c.column == "rkhs_norm" })
			}
			t.misses = t.failed(claims)
		}
	}, shortcut.ExpandedDistances, shortcut.IterativeSolver)
}

// ridgeClaims is the oracle's fit to the first n rows.
func ridgeClaims(ridge oracle.Ridge, rows []oracle.Row, gradients [][]float64, n int) []claim {
	var points, observed [][]float64
	for i, row := range rows {
		points, observed = append(points, row.X), append(observed, append([]float64{row.Y}, gradients[i]...))
	}
	f, norm := ridge.Fit(points[:n], observed[:n])
	var train, test, slopes, size float64
	for i, x := range points {
		miss := floats.SubTo(make([]float64, len(x)+1), f(x), observed[i])
		if i < n {
			train += miss[0] * miss[0] / float64(n)
			size = max(size, math.Abs(rows[i].Y))
		} else {
			test += miss[0] * miss[0] / float64(len(rows)-n)
			slopes += floats.Dot(miss[1:], miss[1:]) / float64(len(rows)-n)
		}
	}
	claims := []claim{ // an error may also be off by a millionth of the largest target
		{"fit", "train_rmse", 0, math.Sqrt(train), 1e-3 * size},
		{"fit", "rmse", 0, math.Sqrt(test), 1e-3 * size},
		{"fit", "rkhs_norm", 0, norm, 0},
		{"theorem", "bound", 0, ridge.Sobolev(observed[:n], 2), 0},
	}
	if ridge.Beta > 0 {
		claims = append(claims, claim{"fit", "gradient_rmse", 0, math.Sqrt(slopes), 0})
	}
	return claims
}
