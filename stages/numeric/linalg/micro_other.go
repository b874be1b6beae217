//go:build !amd64 && !arm64

package linalg

func dense[T Float](s *strip, a, b, c []T, alpha, beta T) { densePortable(s, a, b, c, alpha, beta) }

func sparse[T Float](columns []int32, values, b []T, stride int, c []T) {
	sparsePortable(columns, values, b, stride, c)
}
