package convnet

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const normEpsilon = 1e-5

// sums holds Σa for each channel, followed by Σa·b.
type sums []float64

// accumulate adds one image's maps a and b. Whole rows go through the vector kernel, and are folded into channels afterwards.
func accumulate[T linalg.Float](scratch *linalg.Scratch[T], total sums, s shape, a, b []T) {
	row := s.row()
	first, second := scratch.Zeros(row), scratch.Zeros(row)
	for at := 0; at < len(a); at += row {
		linalg.AddMoments(first, second, a[at:], b[at:])
	}
	for part, line := range [2][]T{first, second} {
		for len(line)%(2*s.channels) == 0 {
			half := len(line) / 2
			linalg.Add(line[:half], line, line[half:])
			line = line[:half]
		}
		for ; len(line) > 0; line = line[s.channels:] {
			for c, x := range line[:s.channels] {
				total[part*s.channels+c] += float64(x)
			}
		}
	}
}

// moments describe each channel of a batch.
type moments struct{ means, inverses []float64 } // inverses of the deviations

// newMoments takes over the sums of z and z² over count pixels.
func newMoments(total sums, count float64) moments {
	m := moments{total[:len(total)/2], total[len(total)/2:]}
	for c := range m.means {
		m.means[c] /= count
		m.inverses[c] = 1 / math.Sqrt(max(0, m.inverses[c]/count-m.means[c]*m.means[c])+normEpsilon)
	}
	return m
}

// perChannel returns a row of a map that holds each channel's value in every pixel.
func perChannel[T linalg.Float](scratch *linalg.Scratch[T], s shape, value func(channel int) float64) []T {
	row := scratch.Vector(s.row())
	for c := range s.channels {
		row[c] = T(value(c))
	}
	for filled := s.channels; filled < len(row); filled *= 2 {
		copy(row[filled:], row[:filled])
	}
	return row
}

// normalizer returns the function that adds γ·(z − mean)/deviation + β to y. The weights are γ and then β.
func normalizer[T linalg.Float](scratch *linalg.Scratch[T], s shape, m moments, weights []T) func(y, z []T) {
	gain := func(c int) float64 { return float64(weights[c]) * m.inverses[c] }
	scales := perChannel(scratch, s, gain)
	shifts := perChannel(scratch, s, func(c int) float64 { return float64(weights[s.channels+c]) - gain(c)*m.means[c] })
	return func(y, z []T) {
		for at := 0; at < len(y); at += len(scales) {
			linalg.AddAffine(y[at:][:len(scales)], z[at:], scales, shifts)
		}
	}
}

// normGradient takes the batch's sums of the signal and of signal·z. It writes the gradients
// for γ and β, and returns the function that carries an image's signal back to z.
func normGradient[T linalg.Float](scratch *linalg.Scratch[T], s shape, m moments, total sums, count float64, weights, gradient []T) func(carried, signal, z []T) {
	for c, mean := range m.means {
		total[s.channels+c] = (total[s.channels+c] - mean*total[c]) * m.inverses[c]
		gradient[c], gradient[s.channels+c] = T(total[s.channels+c]), T(total[c])
	}
	gain := func(c int) float64 { return float64(weights[c]) * m.inverses[c] }
	tilt := func(c int) float64 { return -gain(c) * m.inverses[c] * total[s.channels+c] / count }
	ofSignal, ofZ := perChannel(scratch, s, gain), perChannel(scratch, s, tilt)
	shifts := perChannel(scratch, s, func(c int) float64 { return -gain(c)*total[c]/count - tilt(c)*m.means[c] })
	return func(carried, signal, z []T) {
		for at := 0; at < len(carried); at += len(shifts) {
			linalg.Affine2(carried[at:][:len(shifts)], signal[at:], ofSignal, z[at:], ofZ, shifts)
		}
	}
}
