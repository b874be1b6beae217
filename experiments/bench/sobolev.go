//go:build unix

package main

import (
	"fmt"
	"math"
	"strings"
)

func sobolevRaces() []race {
	return []race{sobolev(3000, 2), sobolev(1000, 8), sobolev(2000, 50), sobolev(5000, 100)}
}

const sobolevSpec = `datasets: {data: {use: table, path: train.csv, test: test.csv, target: y, gradients: [%s]}}
models: {kernel: {use: gaussian, length: %v}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: data, lambda: 1e-6}}`

// sobolev races the peer's iterative style, its fastest at these sizes, on the n rows of d inputs that it writes.
func sobolev(n, d int) race {
	const agreement = 1e-3 // between the two errors, relative
	return race{fmt.Sprintf("sobolev n=%d d=%d", n, d), func(b *bench) {
		its := b.script("sobolev_peers.py", fmt.Sprint("--n=", n), fmt.Sprint("--d=", d),
			"--style=iterative", "--save="+b.dir)
		gradients := make([]string, d)
		for i := range gradients {
			gradients[i] = fmt.Sprint("g", i+1)
		}
		ours := b.cold(b.spec(sobolevSpec, strings.Join(gradients, ", "), math.Sqrt(float64(d))))

		ourError, itsError := b.result("fit", "rmse").Number(0), its.field("rmse")
		if math.Abs(ourError/itsError-1) > agreement {
			failf("our rmse is %g, and the peer's %g", ourError, itsError)
		}
		b.report(lap{"", "PyTorch, matrix-free", ours, its})
	}}
}
