//go:build unix

package main

import "strings"

// largeFiles times a whole run that reads, checks and caches a dataset, beside a peer that only reads it.
func largeFiles(b *bench) []lap {
	b.script("tables.py", b.dir, "make")
	read := func(file string) timing {
		return b.cold(b.spec("datasets: {rows: {use: table, path: %s, target: y}}", file))
	}
	csv := read("wide.csv")
	return []lap{
		{"500 MB CSV", "DuckDB", csv, b.script("tables.py", b.dir, "csv")},
		{"500 MB CSV", "pandas", csv, b.script("tables.py", b.dir, "csv-pandas")},
		{"500 MB Parquet", "pandas", read("wide.parquet"), b.script("tables.py", b.dir, "parquet")},
	}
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
func millionRows(b *bench) (laps []lap) {
	b.script("tables.py", b.dir, "make")
	spec := b.spec(longTable)
	for peer, stages := range []string{
		"compute join summarize select correlate crossover extreme_value", "line scatter heatmap histogram",
	} {
		for stage := range strings.FieldsSeq(stages) {
			ours, its := b.alone(spec, stage), b.script("tables.py", b.dir, stage)
			laps = append(laps, lap{
				stage, []string{"pandas, SciPy", "Matplotlib"}[peer], timing{seconds: ours.seconds}, timing{seconds: its.seconds},
			})
		}
	}
	tenth := b.cold(spec, "datasets.rows.path=short.parquet")
	return append(laps, lap{
		"all eleven on a tenth of them, with tables and report", "itself on the million", tenth, b.cold(spec),
	})
}
