package oracle

import (
	"math"
	"slices"
	"strings"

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
	for layer, inputs := range m.Widths[:m.depth()] {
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
	inputs := 0.0
	for _, row := range rows {
		inputs += floats.Dot(row.X, row.X)
	}
	product, total := 1.0, 0.0
	for layer := range m.depth() {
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
	return float64(m.depth()) * p * math.Log(p) / math.Sqrt(float64(n))
}

// Stability is Theorem 8's (2·L²·t + c·L·β·t²)·√(2·ln(2n/δ)/n).
func Stability(lipschitz, smoothness, c, delta, t float64, n int) float64 {
	return (2*lipschitz*lipschitz*t + c*lipschitz*smoothness*t*t) * math.Sqrt(2*math.Log(2*float64(n)/delta)/float64(n))
}

// NormMeasures returns those measures of Dziugaite et al. that need no noise, by their columns' names.
// The weights have moved from start to w, and the rows have classes.
func (m MLP) NormMeasures(start, w []float64, rows []Row) map[string]float64 {
	change := sum(w, -1, start)
	depth := float64(m.depth())
	raw := map[string]float64{}
	var spec, fro, movedOverSpec float64
	for layer := range m.depth() {
		squaredNorms := func(w []float64) (frobenius, spectral float64) {
			weight, _ := m.Layer(w, layer)
			return math.Pow(m.Scale(layer)*floats.Norm(weight, 2), 2), math.Pow(m.operatorNorm(w, layer), 2)
		}
		f, s := squaredNorms(w)
		movedF, movedS := squaredNorms(change)
		raw["params"] += float64(m.Widths[layer] * m.Widths[layer+1])
		raw["fro_over_spec"] += f / s
		raw["fro_dist"] += movedF
		raw["dist_spec_init"] += movedS
		raw["param_norm"] += f
		spec += math.Log(s)
		fro += math.Log(f)
		movedOverSpec += movedF / s
	}
	gamma2 := math.Pow(m.margin(w, rows), 2)
	raw["inverse_margin"] = 1 / gamma2
	for unit := range m.Widths[m.depth()] {
		raw["path_norm"] += m.sumOfPaths(w, m.depth(), unit)
	}
	raw["path_norm_over_margin"] = raw["path_norm"] / gamma2
	for name, product := range map[string]float64{
		"spec": spec, "spec_over_margin": spec - math.Log(gamma2),
		"fro": fro, "fro_over_margin": fro - math.Log(gamma2),
	} {
		raw["log_prod_of_"+name] = product
		raw["log_sum_of_"+name] = math.Log(depth) + product/depth
	}
	raw["log_spec_init_main"] = spec - math.Log(gamma2) + math.Log(movedOverSpec)
	raw["log_spec_orig_main"] = spec - math.Log(gamma2) + math.Log(raw["fro_over_spec"])

	n := float64(len(rows))
	measures := map[string]float64{}
	for name, value := range raw {
		measures[name] = math.Sqrt(value / n)
		if strings.HasPrefix(name, "log") {
			measures[name] = (value - math.Log(n)) / 2
		}
	}
	return measures
}

// margin is that of rank ⌊n/10⌋, or NaN unless it is positive.
func (m MLP) margin(w []float64, rows []Row) float64 {
	var margins []float64
	for _, row := range rows {
		f := m.Forward(w, row.X).Outputs
		class := int(row.Y)
		if len(f) == 1 {
			f = []float64{0, f[0]}
		}
		own := f[class]
		margins = append(margins, own-slices.Max(slices.Delete(f, class, class+1)))
	}
	slices.Sort(margins)
	if margins[len(rows)/10] <= 0 {
		return math.NaN()
	}
	return margins[len(rows)/10]
}

// sumOfPaths walks back along every path to one unit of a level, and adds the products of their squared weights.
// Level 0 is the input. A path may also start at a bias.
func (m MLP) sumOfPaths(w []float64, level, unit int) (sum float64) {
	if level == 0 {
		return 1
	}
	weight, b := m.Layer(w, level-1)
	inputs := m.Widths[level-1]
	for input, x := range weight[unit*inputs:][:inputs] {
		sum += math.Pow(m.Scale(level-1)*x, 2) * m.sumOfPaths(w, level-1, input)
	}
	if m.Bias {
		sum += b[unit] * b[unit]
	}
	return sum
}
