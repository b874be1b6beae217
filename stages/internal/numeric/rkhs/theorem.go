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
	n, d := float64(t.N), float64(t.Dimension)
	kappa := math.Sqrt(t.KappaSquared)
	confidence := math.Log(2 / t.Delta)
	approximation := math.Pow(t.Lambda, t.Decay) // D(λ)
	weight := 1 + d*t.Beta                       // of a row's value and derivatives together
	valueSquared := t.ValueLimit * t.ValueLimit
	covering := 55 * t.Constant * math.Pow(kappa, t.Exponent) / n
	v := max(55*confidence/n, math.Pow(covering, 1/(1+t.Exponent)))
	return 4*valueSquared/t.Lambda*(kappa+3)*(kappa+3)*weight*v +
		22*t.KappaSquared*weight*approximation*confidence/(3*n*t.Lambda) +
		2*approximation +
		66*(valueSquared+d*t.Beta*t.GradientLimit*t.GradientLimit)*confidence/n
}

// PoincareFactor is τ²/(τ² + π²β).
func (t Theorem) PoincareFactor() float64 {
	if t.Beta == 0 {
		return 1
	}
	tauSquared := t.Diameter * t.Diameter
	return tauSquared / (tauSquared + math.Pi*math.Pi*t.Beta)
}
