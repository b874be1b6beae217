package oracle

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// operatorNorm is ‖s·W‖₂, a layer's largest singular value.
func (m MLP) operatorNorm(w []float64, layer int) float64 {
	weight, _ := m.Layer(w, layer)
	var svd mat.SVD
	svd.Factorize(mat.NewDense(m.Widths[layer+1], m.Widths[layer], weight), mat.SVDNone)
	return m.Scale(layer) * svd.Values(nil)[0]
}

// SpectralNorm is Bartlett et al.'s Π‖W‖₂·(Σ(‖W‖₂,₁/‖W‖₂)^⅔)^(3/2)·ln(largest width)/√n, on s·W.
func (m MLP) SpectralNorm(w []float64, n int) float64 {
	product, total := 1.0, 0.0
	for layer, inputs := range m.Widths[:len(m.Widths)-1] {
		weight, _ := m.Layer(w, layer)
		lengths := 0.0
		for row := range slices.Chunk(weight, inputs) {
			lengths += m.Scale(layer) * floats.Norm(row, 2)
		}
		product *= m.operatorNorm(w, layer)
		total += math.Pow(lengths/m.operatorNorm(w, layer), 2./3)
	}
	return product * math.Pow(total, 1.5) * math.Log(float64(slices.Max(m.Widths))) / math.Sqrt(float64(n))
}

// NormConstrained is Theorem 9's ρ²·t·Σ‖x_i‖²·ΠB_j²·Σ s_h²/B_h², for B the largest ‖s·W‖₂ among the weights visited.
func (m MLP) NormConstrained(visited [][]float64, rows []Row, rho, t float64) float64 {
	inputs, product, total := 0.0, 1.0, 0.0
	for _, row := range rows {
		inputs += floats.Dot(row.X, row.X)
	}
	for layer := range len(m.Widths) - 1 {
		b := 0.0
		for _, w := range visited {
			b = max(b, m.operatorNorm(w, layer))
		}
		product *= b * b
		total += math.Pow(m.Scale(layer)/b, 2)
	}
	return rho * rho * t * inputs * product * total
}

// VCDimension is L·p·ln p/√n, for L weight matrices and p parameters.
func (m MLP) VCDimension(parameters, n int) float64 {
	p := float64(parameters)
	return float64(len(m.Widths)-1) * p * math.Log(p) / math.Sqrt(float64(n))
}

// Stability is Theorem 8's (2·L²·t + c·L·β·t²)·√(2·ln(2n/δ)/n).
func Stability(lipschitz, smoothness, c, delta, t float64, n int) float64 {
	return (2*lipschitz*lipschitz*t + c*lipschitz*smoothness*t*t) * math.Sqrt(2*math.Log(2*float64(n)/delta)/float64(n))
}
