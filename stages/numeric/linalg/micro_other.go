//go:build !amd64 && !arm64

package linalg

func dense[T Float](s *strip, a, b, c []T, alpha, beta T) { densePortable(s, a, b, c, alpha, beta) }

func sparse[T Float](starts []int, columns []int32, values []T, b, c Matrix[T]) {
	sparsePortable(starts, columns, values, b, c)
}
