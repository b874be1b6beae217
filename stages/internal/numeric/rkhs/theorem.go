package rkhs

import "math"

// A Theorem holds the quantities in Theorem 1 of ul Abdeen et al.
type Theorem struct {
	N, Dimension                        int
	Lambda, Beta, KappaSquared          float64
	Diameter, ValueLimit, GradientLimit float64 // τ, M and B
	Exponent, Constant                  float64 // s and c_s, of the covering numbers
	Decay, Delta                        float64 // the approximation error is D(λ) = λ^Decay
}

// SobolevNormBound is the braces of Equation 10.
func (t Theorem) SobolevNormBound() float64 {
	n, d, kappa, log := float64(t.N), float64(t.Dimension), math.Sqrt(t.KappaSquared), math.Log(2/t.Delta)
	approximation, mix, m2 := math.Pow(t.Lambda, t.Decay), 1+d*t.Beta, t.ValueLimit*t.ValueLimit
	v := max(55*log/n, math.Pow(55*t.Constant*math.Pow(kappa, t.Exponent)/n, 1/(1+t.Exponent)))
	return 4*m2/t.Lambda*(kappa+3)*(kappa+3)*mix*v +
		22*t.KappaSquared*mix*approximation*log/(3*n*t.Lambda) +
		2*approximation +
		66*(m2+d*t.Beta*t.GradientLimit*t.GradientLimit)*log/n
}

// PoincareFactor is τ²/(τ² + π²β).
func (t Theorem) PoincareFactor() float64 {
	if t.Beta == 0 {
		return 1
	}
	return t.Diameter * t.Diameter / (t.Diameter*t.Diameter + math.Pi*math.Pi*t.Beta)
}
