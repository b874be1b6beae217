//go:build unix

package main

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

// millionRows times each job on a table in memory, as the peers are timed, and then the whole run with its report.
func millionRows(b *bench) (laps []lap) {
	b.script("tables.py", b.dir, "make")
	whole := b.cold(b.spec(`datasets: {rows: {use: table, path: long.parquet}}
analyses:
  compute: {use: compute, from: rows, where: x > -1, columns: {z: x * y + 1}}
  summarize: {use: summarize, from: rows, columns: [x, y]}
  select: {use: select, from: rows, largest: y}
  correlate: {use: correlate, from: rows, x: x, y: y}
  crossover: {use: crossover, from: rows, x: x, y: y, level: -0.5}
  extreme_value: {use: extreme_value, from: rows, column: y}
plots:
  line: {use: line, from: rows, x: i, y: x}
  scatter: {use: scatter, from: rows, x: x, y: y}
  heatmap: {use: heatmap, from: rows, x: a, y: b, color: x}
  histogram: {use: histogram, from: rows, x: x}`), "--jobs=1")
	seconds := b.result("jobs", "seconds")
	for row, stage := range b.result("jobs", "stage").Texts[1:] {
		l := lap{what: stage, ours: timing{seconds: seconds.Number(1 + row)}}
		if row < 6 {
			l.peer, l.its = "pandas, SciPy", timing{seconds: b.script("tables.py", b.dir, stage).seconds}
		}
		laps = append(laps, l)
	}
	return append(laps, lap{what: "all ten, tables and report", ours: whole})
}
