package oracle

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
)

// Tangent returns Θ, the tangent kernel of the infinitely wide network. With Σ = x·x′/d it starts at Σ + [bias].
// Each further layer sets Θ to E[σσ] + [bias] + Θ·E[σ′σ′], and Σ to E[σσ], under N(0, Σ).
func (m MLP) Tangent(rows []Row) *mat.SymDense {
	return gramOf(rows, m.tangent)
}

func (m MLP) tangent(x, y []float64) float64 {
	bias := 0.0
	if m.Bias {
		bias = 1
	}
	d := float64(m.Widths[0])
	u := floats.Dot(x, x) / d
	v := floats.Dot(y, y) / d
	sigma := floats.Dot(x, y) / d
	determinant := wedge(x, y) / (d * d)
	theta := sigma + bias
	for range m.depth() - 1 {
		values, slopes := m.Activation.expect(u, v, sigma, determinant)
		theta = values + bias + theta*slopes
		u, _ = m.Activation.expect(u, u, u, 0)
		v, _ = m.Activation.expect(v, v, v, 0)
		sigma = values
		determinant = max(0, u*v-sigma*sigma)
	}
	return theta
}

// gramOf returns the matrix of a kernel on some rows.
func gramOf(rows []Row, kernel func(x, y []float64) float64) *mat.SymDense {
	gram := mat.NewSymDense(len(rows), nil)
	for i, a := range rows {
		for j, b := range rows[:i+1] {
			gram.SetSym(i, j, kernel(a.X, b.X))
		}
	}
	return gram
}

// wedge is ‖x‖²‖y‖² − (x·y)², by Lagrange's identity, which keeps the digits of a small angle.
func wedge(x, y []float64) (total float64) {
	for i := range x {
		for j := range i {
			total += math.Pow(float64(x[i]*y[j])-float64(x[j]*y[i]), 2)
		}
	}
	return total
}

// expect returns E[σ(g)σ(h)] and E[σ′(g)σ′(h)], for normal g and h of the variances u and v,
// with the covariance sigma and the determinant u·v − sigma².
//
// Adding noise of the variances a and b turns the sign into an erf, and rounds the corner of ReLU. The logistic
// law is a mixture of normal ones, so tanh is the mean of such signs, and softplus of such ReLUs.
func (f Activation) expect(u, v, sigma, determinant float64) (values, slopes float64) {
	root := func(a, b float64) float64 { return math.Sqrt(determinant + a*v + b*u + a*b) }
	bothOn := func(a, b float64) float64 { return math.Atan2(root(a, b), -sigma) / (2 * math.Pi) }
	relu := func(a, b float64) (float64, float64) {
		return root(a, b)/(2*math.Pi) + sigma*bothOn(a, b), bothOn(a, b)
	}
	sign := func(a, b float64) (float64, float64) {
		return 2 / math.Pi * math.Atan2(sigma, root(a, b)), 2 / math.Pi / root(a, b)
	}
	switch f.Name {
	case "relu":
		if u*v == 0 {
			return 0, 0
		}
		return relu(0, 0)
	case "erf":
		return sign(0.5, 0.5)
	case "gelu":
		r := root(1, 1)
		values = sigma*bothOn(1, 1) + (sigma*sigma+u*v*r*r)/(2*math.Pi*(1+u)*(1+v)*r)
		return values, bothOn(1, 1) + sigma/(2*math.Pi*r)*(1/(r*r)+1/(1+u)+1/(1+v))
	}
	corner := sign
	unit := 1.0 // of the noise's variance
	if f.Name == "softplus" {
		corner = relu
		unit = 4 / (f.Sharpness * f.Sharpness)
	}
	scales, mass := kolmogorov()
	for i, k := range scales {
		for j, l := range scales {
			value, slope := corner(unit*k*k, unit*l*l)
			values += mass[i] * mass[j] * value
			slopes += mass[i] * mass[j] * slope
		}
	}
	return values, slopes
}

// kolmogorov is a Gauss–Legendre rule for Kolmogorov's law, whose density is 8k·Σ(−1)^(j−1)·j²·exp(−2j²k²).
var kolmogorov = sync.OnceValues(func() (scales, mass []float64) {
	const (
		nodes, terms = 48, 40   // of the rule, and of the density
		from, to     = 0.2, 4.2 // Under 1e-12 of the mass lies outside.
	)
	scales, mass = make([]float64, nodes), make([]float64, nodes)
	quad.Legendre{}.FixedLocations(scales, mass, from, to)
	for i, k := range scales {
		density := 0.0
		for j := 1.0; j < terms; j++ {
			density += 8 * k * math.Pow(-1, j-1) * j * j * math.Exp(-2*j*j*k*k)
		}
		mass[i] *= density
	}
	floats.Scale(1/floats.Sum(mass), mass)
	return scales, mass
})

// InfiniteWidth is Equation 4's ρ·b·√t·√(Σ|Θ_ij|)/n.
func InfiniteWidth(theta *mat.SymDense, rho, b, t float64) float64 {
	n := theta.SymmetricDim()
	total := floats.Norm(mat.DenseCopyOf(theta).RawMatrix().Data, 1)
	return rho * b * math.Sqrt(t*total) / float64(n)
}

// CaoGu is L·√(yᵀΘ⁻¹y/n), on the rows that differ. It is NaN if equal rows have different labels.
func (m MLP) CaoGu(rows []Row) float64 {
	return float64(m.depth()) * labelNorm(rows, slices.Equal, m.tangent)
}

// Arora is √(2·yᵀH⁻¹y/n), for H = c·(π − arccos c)/2π and the cosines c of the rows that differ in direction.
func Arora(rows []Row) float64 {
	angle := func(x, y []float64) float64 { return math.Atan2(math.Sqrt(wedge(x, y)), floats.Dot(x, y)) }
	alike := func(x, y []float64) bool { return angle(x, y) < 1e-15 }
	h := func(x, y []float64) float64 { return math.Cos(angle(x, y)) * (math.Pi - angle(x, y)) / (2 * math.Pi) }
	return math.Sqrt2 * labelNorm(rows, alike, h)
}

// labelNorm is √(yᵀK⁻¹y/n). Rows that are alike count once in K, and each in n.
func labelNorm(rows []Row, alike func(x, y []float64) bool, kernel func(x, y []float64) float64) float64 {
	var distinct []Row
	var labels []float64
	for _, row := range rows {
		twin := slices.IndexFunc(distinct, func(other Row) bool { return alike(row.X, other.X) })
		if twin < 0 {
			distinct = append(distinct, row)
			labels = append(labels, 2*row.Y-1)
		} else if distinct[twin].Y != row.Y {
			return math.NaN()
		}
	}
	solution := solve(gramOf(distinct, kernel), labels)
	return math.Sqrt(floats.Dot(labels, solution) / float64(len(rows)))
}

// solve returns K⁻¹y by Cholesky's method, or infinities if K is not positive definite.
func solve(k *mat.SymDense, y []float64) []float64 {
	var factor mat.Cholesky
	if !factor.Factorize(k) {
		return slices.Repeat([]float64{math.Inf(1)}, len(y))
	}
	var solution mat.VecDense
	_ = factor.SolveVecTo(&solution, mat.NewVecDense(len(y), y)) // It only warns of the condition number.
	return solution.RawVector().Data
}
