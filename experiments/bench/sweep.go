//go:build unix

package main

import (
	"fmt"
)

func sweepRaces() []race {
	return []race{
		{"sweep 10,000 jobs", sweep(10_000, "joblib")},
		{"sweep 100,000 jobs", sweep(100_000, "joblib")},
		{"sweep 1,000 jobs", sweep(1000, "snakemake")},
		{"sweep 200 jobs", sweep(200, "dvc")},
	}
}

// smallFits writes a spec of so many jobs, of which half make a dataset and half fit one.
func (b *bench) smallFits(jobs int) string {
	return b.spec(`sweep: {seed: {range: %d}}
datasets: {data: {use: function, name: styblinski_tang, n: 30, n_test: 20, seed: $seed}}
models: {kernel: {use: gaussian}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: data, lambda: 1e-3}}`, jobs/2)
}

// sweep sets our small fits beside a peer's jobs that do nothing.
func sweep(jobs int, tool string) func(*bench) {
	return func(b *bench) {
		if tool != "joblib" {
			installPeers("runners")
		}
		spec := b.smallFits(jobs)
		cold := b.cold(spec)
		warm := b.warm(spec)
		its := b.wholeScript("runners.py", fmt.Sprint(jobs), tool)
		b.report(lap{"cold", tool, cold, timing{seconds: its.field("cold")}})
		b.report(lap{"warm", tool, warm, timing{seconds: its.field("warm")}})
	}
}
