package linalg

// These loops serve networks with random weights. See loops.go for what they may contain.

// addNoise sets y to mean + √variance∘noise.
func addNoise[T Float](y, mean, variance, noise []T) {
	for i := range y {
		y[i] = sqrt(variance[i])*noise[i] + mean[i]
	}
}

// addNoiseWithSlope adds √variance∘noise to y, and replaces variance by y's derivative in it, or by 0 where it is 0.
func addNoiseWithSlope[T Float](y, variance, noise []T) {
	for i := range y {
		v := variance[i]
		deviation := sqrt(v)
		z := noise[i]
		y[i] += deviation * z
		variance[i] = ifPositive(v, z*0.5/deviation)
	}
}
