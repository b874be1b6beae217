package linalg

import "sync/atomic"

// CountOperations runs work, and counts the multiplications and additions of its products. Zeros that a sparse
// matrix stores do not count. It is for benchmarks: nothing else may use the package meanwhile.
func CountOperations(work func()) int64 {
	defer func(before kernelSet) { chosen = before }(chosen)
	var count atomic.Int64
	chosen.single.countInto(&count)
	chosen.double.countInto(&count)
	work()
	return count.Load()
}

func (k *kernels[T]) countInto(count *atomic.Int64) {
	plain := *k
	k.dense = func(a, b, c, d []T, starts []int, s layout, alpha, beta T) {
		count.Add(2 * int64(s.rows) * int64(s.cols) * int64(s.depth*s.segments))
		plain.dense(a, b, c, d, starts, s, alpha, beta)
	}
	countBundles := func(values []T, starts []int, cols int) {
		used := values[starts[0]*bundleRows : starts[len(starts)-1]*bundleRows]
		count.Add(2 * int64(cols) * int64(NonZeros(used)))
	}
	k.sparse = func(c, b, values []T, columns, rows []int32, starts []int, cols, cStride, bStride int, beta T) {
		countBundles(values, starts, cols)
		plain.sparse(c, b, values, columns, rows, starts, cols, cStride, bStride, beta)
	}
	k.scatter = func(c, b, values []T, columns, rows []int32, starts []int, cols, cStride, bStride int) {
		countBundles(values, starts, cols)
		plain.scatter(c, b, values, columns, rows, starts, cols, cStride, bStride)
	}
}
