package oracle

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Ridge minimizes mean[(y − f(x))² + β‖g − ∇f(x)‖²] + λ‖f‖², in the space of a kernel.
type Ridge struct {
	Kernel       string // gaussian, matern52 or matern72
	Length       float64
	Lambda, Beta float64
}

// covariance returns the block of the Gram matrix for (f, ∂₁f, …) at x against the same at y.
func (r Ridge) covariance(x, y []float64) *mat.Dense {
	u := floats.SubTo(make([]float64, len(x)), x, y)
	floats.Scale(1/r.Length, u)
	distance := floats.Norm(u, 2)
	// k0 is the kernel. k1 and k2 are its first two derivatives in −distance²/2.
	k0 := math.Exp(-distance * distance / 2)
	k1, k2 := k0, k0
	switch r.Kernel {
	case "matern72":
		s := math.Sqrt(7) * distance
		k0 = (1 + s + 2*s*s/5 + s*s*s/15) * math.Exp(-s)
		k1 = 7. / 15 * (3 + 3*s + s*s) * math.Exp(-s)
		k2 = 49. / 15 * (1 + s) * math.Exp(-s)
	case "matern52":
		s := math.Sqrt(5) * distance
		k0 = (1 + s + s*s/3) * math.Exp(-s)
		k1 = 5. / 3 * (1 + s) * math.Exp(-s)
		k2 = 25. / 3 * math.Exp(-s)
	}
	block := mat.NewDense(1+len(u), 1+len(u), nil)
	block.Set(0, 0, k0)
	for a := range u {
		block.Set(0, 1+a, k1*u[a]/r.Length)
		block.Set(1+a, 0, -k1*u[a]/r.Length)
		for b := range u {
			block.Set(1+a, 1+b, -k2*u[a]*u[b]/(r.Length*r.Length))
		}
		block.Set(1+a, 1+a, block.At(1+a, 1+a)+k1/(r.Length*r.Length))
	}
	return block
}

// Fit solves (G + nλ·D)α = (y, g), where D is 1 on values and 1/β on derivatives. Each of observed is a value and
// its gradient, of which β = 0 uses only the value. It returns f with its gradient, and ‖f‖.
func (r Ridge) Fit(points, observed [][]float64) (f func(x []float64) []float64, norm float64) {
	n, width := len(points), 1+len(points[0])
	if r.Beta == 0 {
		width = 1
	}
	system := mat.NewSymDense(n*width, nil)
	var targets []float64
	for i, x := range points {
		targets = append(targets, observed[i][:width]...)
		for j, y := range points[:i+1] {
			block := r.covariance(x, y)
			for entry := range width * width {
				system.SetSym(i*width+entry/width, j*width+entry%width, block.At(entry/width, entry%width))
			}
		}
	}
	gram := mat.DenseCopyOf(system)
	for i := range targets {
		ridge := float64(n) * r.Lambda
		if i%width > 0 {
			ridge /= r.Beta
		}
		system.SetSym(i, i, system.At(i, i)+ridge)
	}
	alpha := mat.NewVecDense(len(targets), solve(system, targets))
	f = func(x []float64) []float64 {
		prediction := make([]float64, 1+len(x))
		for j, y := range points {
			block := r.covariance(x, y)
			for a := range prediction {
				prediction[a] += floats.Dot(block.RawRowView(a)[:width], alpha.RawVector().Data[j*width:][:width])
			}
		}
		return prediction
	}
	return f, math.Sqrt(mat.Inner(alpha, gram, alpha))
}

// Sobolev is Theorem 1 of ul Abdeen et al. at the stage's defaults: s = ½, c_s = 1, D(λ) = √λ and δ = 0.05.
// M and B are the largest value and derivative observed, and tau is the domain's diameter.
func (r Ridge) Sobolev(observed [][]float64, tau float64) float64 {
	n, d := float64(len(observed)), len(observed[0])-1
	var m, b float64
	for _, row := range observed {
		m = max(m, math.Abs(row[0]))
		b = max(b, floats.Norm(row[1:], math.Inf(1)))
	}
	origin := make([]float64, d)
	kappa := math.Sqrt(mat.Max(r.covariance(origin, origin)))
	log := math.Log(2 / 0.05)
	approximation := math.Sqrt(r.Lambda) // D(λ)
	mix := 1 + float64(d)*r.Beta
	v := max(55*log/n, math.Pow(55*math.Sqrt(kappa)/n, 1/1.5))
	braces := 4*m*m/r.Lambda*(kappa+3)*(kappa+3)*mix*v +
		22*kappa*kappa*mix*approximation*log/(3*n*r.Lambda) +
		2*approximation +
		66*(m*m+float64(d)*r.Beta*b*b)*log/n
	return tau * tau / (tau*tau + math.Pi*math.Pi*r.Beta) * braces
}
