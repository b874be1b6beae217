package main

import (
	"math"
	"slices"
)

// call expands a scalar function of loops.go into machine operations.
func (p *program) call(name string, args []value) value {
	x := args[0]
	switch name {
	case "T": // a conversion
		return x
	case "abs":
		return p.abs(x)
	case "copysign":
		return p.withSign(p.abs(x), args[1])
	case "ifPositive":
		return p.do(">", x, p.number(0), args[1])
	case "ifAbove":
		return p.do(">", args...)
	case "ifEqual":
		return p.do("==", args...)
	case "exp":
		power, fraction := p.splitExp(x)
		return p.do("fma", power, fraction, power)
	case "expm1":
		return p.expm1(x)
	case "log1p":
		return p.log1p(x)
	case "erf":
		return p.erf(x)
	}
	return p.do(name, args...)
}

// pick chooses between a float32 and a float64 setting.
func pick[T any](size int, single, double T) T {
	if size == 4 {
		return single
	}
	return double
}

func (p *program) bits(pattern uint64) value {
	if !slices.Contains(p.constants, pattern) {
		p.constants = append(p.constants, pattern)
	}
	return p.emit("constant", slices.Index(p.constants, pattern))
}

func (p *program) number(x float64) value {
	return p.bits(pick(p.size, uint64(math.Float32bits(float32(x))), math.Float64bits(x)))
}

func (p *program) signBit() uint64   { return 1 << (8*p.size - 1) }
func (p *program) abs(x value) value { return p.do("and", x, p.bits(p.signBit()-1)) }

func (p *program) withSign(magnitude, of value) value {
	return p.do("or", magnitude, p.do("and", of, p.bits(p.signBit())))
}

// polynomial evaluates Σ c[k]·x^k by Horner's rule.
func (p *program) polynomial(x value, c []float64) value {
	sum := p.number(c[len(c)-1])
	for k := len(c) - 2; k >= 0; k-- {
		sum = p.do("fma", sum, x, p.number(c[k]))
	}
	return sum
}

// splitExp writes e^x as power·(1 + fraction), where power is a power of two.
// Adding a large constant rounds x/ln 2 and leaves the biased exponent in the
// low bits. The lower clamp makes that exponent 0, so that underflow gives zero.
func (p *program) splitExp(x value) (power, fraction value) {
	const ln2High = 0.693359375 // few bits, so that its multiples are exact
	p.underflow = true
	bias, mantissa := pick(p.size, 127.0, 1023), pick(p.size, 23, 52)
	rounder := 1.5*math.Ldexp(1, mantissa) + bias
	x = p.do("min", p.do("max", x, p.number(-bias*math.Ln2)), p.number(bias*math.Ln2))
	rounded := p.do("fma", x, p.number(math.Log2E), p.number(rounder))
	n := p.do("-", rounded, p.number(rounder))
	r := p.do("fma", n, p.number(ln2High-math.Ln2), p.do("fma", n, p.number(-ln2High), x))
	taylor := []float64{1}
	for k := 2; k <= pick(p.size, 7, 13); k++ {
		taylor = append(taylor, taylor[k-2]/float64(k))
	}
	return p.emit("shift", mantissa, rounded), p.do("*", r, p.polynomial(r, taylor))
}

func (p *program) expm1(x value) value {
	power, fraction := p.splitExp(x)
	return p.do("fma", power, fraction, p.do("-", power, p.number(1)))
}

// log1p sums the series of 2·atanh(x/(2 + x)), for x in [0, 1].
func (p *program) log1p(x value) value {
	s := p.do("/", x, p.do("+", x, p.number(2)))
	series := make([]float64, pick(p.size, 7, 16))
	for k := range series {
		series[k] = 2 / float64(2*k+1)
	}
	return p.do("*", s, p.polynomial(p.do("*", s, s), series))
}

// erf uses erf a = −expm1(a·R(a)), with R = ln(erfc a)/a fitted up to where
// erf rounds to 1. This form keeps its relative accuracy near zero.
func (p *program) erf(x value) value {
	end := pick(p.size, 4.0, 6)
	fit := interpolate(pick(p.size, 14, 32), func(u float64) float64 {
		a := (u + 1) * end / 2
		if a < 0.5 {
			return math.Log1p(-math.Erf(a)) / a
		}
		return math.Log(math.Erfc(a)) / a
	})
	a := p.do("min", p.abs(x), p.number(end))
	ratio := p.polynomial(p.do("fma", a, p.number(2/end), p.number(-1)), fit)
	return p.withSign(p.abs(p.expm1(p.do("*", a, ratio))), x)
}

// interpolate returns the polynomial through f at n Chebyshev points of [−1, 1].
func interpolate(n int, f func(float64) float64) []float64 {
	result, previous, chebyshev := make([]float64, n), make([]float64, n+1), make([]float64, n+1)
	chebyshev[0], previous[1] = 1, 1 // T₀, and T₋₁ = T₁
	for k := range n {
		weight := 0.0
		for j := range n {
			angle := math.Pi * (float64(j) + 0.5) / float64(n)
			weight += f(math.Cos(angle)) * math.Cos(float64(k)*angle) * float64(min(k+1, 2)) / float64(n)
		}
		for i := range result {
			result[i] += weight * chebyshev[i]
		}
		previous[0] = -previous[0]
		for i := 1; i <= n; i++ {
			previous[i] = 2*chebyshev[i-1] - previous[i]
		}
		previous, chebyshev = chebyshev, previous
	}
	return result
}
