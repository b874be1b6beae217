//go:build unix

package main

func tableRaces() []race {
	return []race{{"read", largeFiles}, {"a million rows:", millionRows}}
}

// largeFiles times a whole run that reads, checks and caches a dataset, beside a peer that only reads it.
func largeFiles(b *bench) {
	b.script("tables.py", b.dir, "make")
	read := func(file string) timing {
		spec := b.spec("datasets: {rows: {use: table, path: %s, target: y}}", file)
		return fastest(tries, func() timing { return b.cold(spec) })
	}
	its := func(work string) timing {
		return fastest(tries, func() timing { return b.script("tables.py", b.dir, work) })
	}
	csv := read("wide.csv")
	b.report(lap{"500 MB CSV", "DuckDB", csv, its("csv")})
	b.report(lap{"500 MB CSV", "pandas", csv, its("csv-pandas")})
	b.report(lap{"500 MB Parquet", "pandas", read("wide.parquet"), its("parquet")})
}

const longTable = `datasets:
  rows: {use: table, path: long.parquet}
  names: {use: table, path: names.parquet}
analyses:
  compute: {use: compute, from: rows, where: x > -1, columns: {z: x * y + 1}}
  join: {use: compute, from: [rows, names], on: {i: id}}
  summarize: {use: summarize, from: rows, columns: [x, y]}
  select: {use: select, from: rows, largest: y}
  correlate: {use: correlate, from: rows, x: x, y: y}
  crossover: {use: crossover, from: rows, x: x, y: y, level: -0.5}
  extreme_value: {use: extreme_value, from: rows, column: y}
plots:
  line: {use: line, from: rows, x: i, y: x}
  scatter: {use: scatter, from: rows, x: x, y: y}
  heatmap: {use: heatmap, from: rows, x: a, y: b, color: x}
  histogram: {use: histogram, from: rows, x: x}`

// millionRows times each job on a table in memory, as the peers are timed, and then the whole
// run with its tables and report.
func millionRows(b *bench) {
	b.script("tables.py", b.dir, "make")
	spec := b.spec(longTable)
	against := func(peer string, stages ...string) {
		for _, stage := range stages {
			ours := b.alone(spec, stage)
			its := b.script("tables.py", b.dir, stage)
			b.report(lap{stage, peer, ours.timeOnly(), its.timeOnly()})
		}
	}
	against("pandas, SciPy", "compute", "join", "summarize", "select", "correlate", "crossover", "extreme_value")
	against("Matplotlib", "line", "scatter", "heatmap", "histogram")

	tenth := b.cold(spec, "datasets.rows.path=short.parquet")
	whole := b.cold(spec)
	b.report(lap{"all eleven on a tenth of them, with tables and report", "itself on the million", tenth, whole})
}
