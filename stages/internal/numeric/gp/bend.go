package gp

import "math"

// A bend c maps a scaled number x to ln(1 + c·x)/c. That is the logarithm of its column plus a constant, which
// straightens products and powers. Each input has one, and so have the values. At 0 it changes nothing.
type bend float64

// newBend takes a warp, which is the log of how much steeper the bend is at −½ than at ½.
// Whatever the warp, the logarithm's pole then lies outside the training rows.
func newBend(warp float64) bend { return bend(2 * math.Tanh(warp/2)) }

// reach is the range in which the bend holds: from the training rows half of the way to the pole, and twenty ranges
// the other way. Further out it follows its tangent, so that it takes any number and undoing it cannot overflow.
func (b bend) reach() (low, high float64) {
	const far = 20
	nearPole := min(far, (0.5+1/math.Abs(float64(b)))/2)
	if b > 0 {
		return -nearPole, far
	}
	return -far, nearPole
}

// apply returns the bent number, and its derivative in x.
func (b bend) apply(x float64) (bent, slope float64) {
	if b == 0 {
		return x, 1
	}
	low, high := b.reach()
	c, near := float64(b), min(max(x, low), high)
	slope = 1 / (1 + c*near)
	return math.Log1p(c*near)/c + slope*(x-near), slope
}

// undo is the inverse of apply. It returns x, and its derivative in the bent number.
func (b bend) undo(bent float64) (x, slope float64) {
	if b == 0 {
		return bent, 1
	}
	low, high := b.reach()
	lowest, _ := b.apply(low)
	highest, _ := b.apply(high)
	c, near := float64(b), min(max(bent, lowest), highest)
	slope = math.Exp(c * near)
	return math.Expm1(c*near)/c + slope*(bent-near), slope
}

// rates returns the derivatives in the warp of the bent number and of the log of its slope, for x within reach.
func (b bend) rates(x float64) (ofBent, ofLogSlope float64) {
	const cancels = 1e-4 // Below this the series has more digits than the quotient.
	c := float64(b)
	bent, slope := b.apply(x)
	ofBent = x * x * (2*c*x/3 - 0.5)
	if math.Abs(c*x) > cancels {
		ofBent = (x*slope - bent) / c
	}
	bendRate := 1 - c*c/4
	return ofBent * bendRate, -x * slope * bendRate
}
