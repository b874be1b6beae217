// Package testfunc holds the usual test functions of optimization, with exact gradients. Start at Formulas.
package testfunc

import "math"

// A Formula returns f(x), and writes its gradient to g.
type Formula struct {
	Evaluate func(x, g []float64) float64
	// MinDim and MaxDim bound its dimension; a MaxDim of zero is no bound.
	MinDim, MaxDim int
	// Separable says that it is a sum of one function of each coordinate.
	Separable bool
}

// Formulas holds the functions by name.
var Formulas = map[string]Formula{
	"styblinski_tang": {styblinskiTang, 1, 0, true},
	"ackley":          {ackley, 1, 0, false},
	"rosenbrock":      {rosenbrock, 2, 0, false},
	"beale":           {beale, 2, 2, false},
	"booth":           {booth, 2, 2, false},
	"branin":          {branin, 2, 2, false},
	"mccormick":       {mcCormick, 2, 2, false},
}

func styblinskiTang(x, g []float64) (f float64) {
	for i, v := range x {
		f += (v*v*v*v - 16*v*v + 5*v) / 2
		g[i] = 2*v*v*v - 16*v + 2.5
	}
	return f
}

// ackley has a cone at the origin, where its gradient is given as zero.
func ackley(x, g []float64) float64 {
	d := float64(len(x))
	var squares, waves float64
	for _, v := range x {
		squares += v * v
		waves += math.Cos(2 * math.Pi * v)
	}
	radius := math.Sqrt(squares / d)
	funnel, ripple := math.Exp(-0.2*radius), math.Exp(waves/d)
	for i, v := range x {
		g[i] = 2 * math.Pi / d * math.Sin(2*math.Pi*v) * ripple
		if radius > 0 {
			g[i] += 4 * funnel * v / (d * radius)
		}
	}
	return 20 + math.E - 20*funnel - ripple
}

func rosenbrock(x, g []float64) (f float64) {
	g[0] = 0
	for i, v := range x[:len(x)-1] {
		valley := x[i+1] - v*v
		f += 100*valley*valley + (1-v)*(1-v)
		g[i] = g[i] - 400*v*valley - 2*(1-v)
		g[i+1] = 200 * valley
	}
	return f
}

func beale(x, g []float64) (f float64) {
	g[0], g[1] = 0, 0
	power := 1.0
	for k, constant := range [...]float64{1.5, 2.25, 2.625} {
		term := constant - x[0] + x[0]*power*x[1]
		f += term * term
		g[0] += 2 * term * (power*x[1] - 1)
		g[1] += 2 * term * x[0] * float64(k+1) * power
		power *= x[1]
	}
	return f
}

func booth(x, g []float64) float64 {
	a, b := x[0]+2*x[1]-7, 2*x[0]+x[1]-5
	g[0], g[1] = 2*a+4*b, 4*a+2*b
	return a*a + b*b
}

func branin(x, g []float64) float64 {
	const b, c, height = 5.1 / (4 * math.Pi * math.Pi), 5 / math.Pi, 10 * (1 - 1/(8*math.Pi))
	valley := x[1] - b*x[0]*x[0] + c*x[0] - 6
	g[0] = 2*valley*(c-2*b*x[0]) - height*math.Sin(x[0])
	g[1] = 2 * valley
	return valley*valley + height*math.Cos(x[0]) + 10
}

func mcCormick(x, g []float64) float64 {
	sin, cos := math.Sincos(x[0] + x[1])
	apart := x[0] - x[1]
	g[0], g[1] = cos+2*apart-1.5, cos-2*apart+2.5
	return sin + apart*apart - 1.5*x[0] + 2.5*x[1] + 1
}
