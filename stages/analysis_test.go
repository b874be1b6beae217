package stages_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/results"
)

// rows has a key for each axis, and the values in a.csv and b.csv.
const rows = `
sweep: {part: [a, b]}
datasets:
  rows: {use: table, path: "${part}.csv"}
`

func newRows(t *testing.T) lab {
	l := newLab(t)
	l.write("a.csv", []byte("x,y,name\n1,2,p\n2,,q\n3,8,r\n"))
	l.write("b.csv", []byte("x,y,name\n5,1,p\n"))
	return l
}

func TestAnalyses(t *testing.T) {
	l := newRows(t)
	l.write("names.csv", []byte("id,size\nr,30\nq,20\np,10\n"))
	result := l.run(rows + `  names: {use: table, path: names.csv}
analyses:
  more: {use: compute, from: [rows, names], on: {name: id}, where: "x < 5", columns: {ratio: y / size, big: "size > 10", twice: 2 * x, root: sqrt(twice + 2)}}
  stats: {use: summarize, from: rows, over: [part], columns: [y]}
  best: {use: select, from: rows, over: [part], largest: y}`)

	l.wantTable(result.Table("more"), `
part,x,y,name,id,size,ratio,big,twice,root
a,1,2,p,p,10,0.2,false,2,2
a,2,,q,q,20,,true,4,2.449489742783178
a,3,8,r,r,30,0.26666666666666666,true,6,2.8284271247461903
`)
	stats := result.Table("stats")
	for name, want := range map[string]float64{
		"y_mean": 11. / 3, "y_std": 3.7859388972001824, "y_min": 1, "y_median": 2, "y_max": 8, "count": 4,
	} {
		l.wantClose(name, last(stats, name), want, 1e-12)
	}
	l.wantTable(result.Table("best"), "part,x,y,name\na,3,8,r\n")

	l.write("names.csv", []byte("id,size\nr,30\n"))
	l.refuses(
		"no row of names has id = p",
		rows+"  names: {use: table, path: names.csv}\nanalyses: {m: {use: compute, from: [rows, names], on: {name: id}}}",
	)
}

// Equal numbers on one processor may be a float32's last bit apart on another.
func TestADeviationOfRoundingMatchesALockOfZero(t *testing.T) {
	lockOf := func(last string) *results.Lock {
		l := newLab(t)
		for name, y := range map[string]string{"a0": "1.08", "a1": "1.12", "b0": "2.7828660", "b1": last} {
			l.write(name+".csv", []byte("y\n"+y+"\n"))
		}
		result := l.run(`sweep: {part: [a, b], seed: [0, 1]}
datasets: {d: {use: table, path: $part$seed.csv}}
analyses: {s: {use: summarize, from: d, over: [seed], columns: [y]}}`)
		return must(results.NewLock("", nil, nil, map[string]results.Stream{"s": result.Table("s").Stream()}))
	}
	locked := lockOf("2.7828660")
	if found := locked.Differences(lockOf("2.7828662"), 1e-3); found != nil {
		t.Errorf("rounding counts as %q", found)
	}
	if found := locked.Differences(lockOf("2.7829"), 1e-3); len(found) != 1 {
		t.Errorf("a real change counts as %q", found)
	}
}

func TestJoinsAndStacks(t *testing.T) {
	l := newLab(t)
	result := l.run(
		network + `  descent: {use: gradient_descent, model: net, data: points, loss: logistic, rate: 0.1, steps: 30, checkpoints: 3}
sweep: {method: [flow, descent]}
analyses:
  both: {use: compute, from: [flow, descent], columns: {difference: flow.train_loss - descent.train_loss}}
  stack: {use: compute, from: $method, where: t == 3}`,
	)
	both, stack := result.Table("both"), result.Table("stack")
	if both.Len() != 4 || stack.Len() != 2 || stack.Column("method").String(1) != "descent" {
		t.Fatalf("got\n%s\n%s", csvOf(both), csvOf(stack))
	}
	losses := stack.Column("train_loss")
	l.wantClose("difference", last(both, "difference"), losses.Number(0)-losses.Number(1), 0)
}

func TestAJoinThatCannotFitIsRefused(t *testing.T) {
	l := newLab(t)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	const squared = `datasets: {d: &file {use: table, path: d.csv}, e: *file}
analyses: {c: {use: compute, from: [d, e], on: {d.k: e.k}}}`
	l.write("d.csv", []byte("k,x\n"+strings.Repeat("1,2\n", 6000)))
	l.refuses("GB of memory", squared)
	l.write("d.csv", []byte("k,x\n"+strings.Repeat("1,2\n", 8000)))
	l.refuses("over 50000000 rows", squared)
}

func TestConditionsOnRows(t *testing.T) {
	l := newLab(t)
	l.write("d.csv", []byte("x,y,ok\n,5,true\n1,0,false\n-1,0,false\n"))
	const where = oneTable + "analyses:\n  c:\n    use: compute\n    from: d\n    where: "
	l.wantTable(l.run(where+"x > 0 || y > 1").Table("c"), "x,y,ok\n,5,true\n1,0,false\n")
	l.wantTable(l.run(where+`"!ok"`).Table("c"), "x,y,ok\n1,0,false\n-1,0,false\n")
	l.refuses("quotes", where+"!ok")
	l.refuses("quotes", where+"! ok")
	l.refuses("select stage", where+"x == max(x)")
	l.refuses("summarize stage", oneTable+"analyses: {c: {use: compute, from: d, columns: {z: x - mean(x)}}}")

	centred := l.run(oneTable + `analyses:
  stats: {use: summarize, from: d, columns: [y]}
  c: {use: compute, from: [d, stats], columns: {z: 3 * (y - y_median)}}`)
	l.wantTable(centred.Table("c").Brief(), "z\n15\n0\n0\n")
}

// unlike stacks spectral, which has the key t, and vc, which does not.
const unlike = network + `bounds:
  spectral: {use: spectral_norm, run: flow}
  vc: {use: vc_dimension, run: flow}
`

func TestAStackOfUnlikeTablesJoinsAsEachWouldAlone(t *testing.T) {
	l := newLab(t)
	for _, order := range []string{"[spectral, vc]", "[vc, spectral]"} {
		result := l.run(unlike+"sweep: {measure: "+order+`}
analyses:
  stack: {use: compute, from: $measure}
  first: {use: summarize, from: [$measure, flow], over: [t], columns: [bound, test_loss]}
  second: {use: summarize, from: [flow, $measure], over: [t], columns: [bound, test_loss]}
  later: {use: summarize, from: [stack, flow], over: [t], columns: [bound, test_loss]}
  of_spectral: {use: summarize, from: [spectral, flow], over: [t], columns: [bound, test_loss]}
  of_vc: {use: summarize, from: [vc, flow], over: [t], columns: [bound, test_loss]}`, "models.net.activation=relu")
		want := &results.Table{}
		for _, measure := range strings.Split(strings.Trim(order, "[]"), ", ") {
			axis := []results.Field{{Name: "measure", Type: results.Text}}
			want.Extend(result.Table("of_"+measure).WithConstants(axis, []any{measure}, ""))
		}
		l.wantTable(result.Table("first"), csvOf(want))
		l.wantTable(result.Table("later"), csvOf(want))
		second := result.Table("second") // whose rows come in the order of the flow's
		if second.Column("measure").String(0) != want.Column("measure").String(0) {
			second = second.Take([]int{1, 0})
		}
		l.wantTable(second, csvOf(want))
	}
}

func TestNoStackedTableIsDroppedSilently(t *testing.T) {
	l := newLab(t)
	const relu, stack = "models.net.activation=relu", unlike + "sweep: {measure: [spectral, vc]}\n"
	const filtered = stack + "analyses: {c: {use: compute, from: $measure, where: t == 4}}"
	l.refuses("the rows with measure = vc have no t: write t == nil || (t == 4)", filtered, relu)
	for where, want := range map[string]int{"t == nil || (t == 4)": 2, "t != nil && (t == 4)": 1} {
		if got := l.run(filtered, relu, "analyses.c.where="+where).Table("c").Len(); got != want {
			t.Errorf("%s keeps %d rows", where, got)
		}
	}
	l.refuses(
		"measure = vc have no t",
		stack+"plots: {p: {use: line, from: $measure, x: t, y: bound, color: measure}}",
		relu,
	)

	const disjoint = network + `  brief: {use: gradient_flow, model: net, data: points, loss: logistic, time: 0.5, checkpoints: 1}
sweep: {method: [flow, brief]}
analyses:
  late: {use: compute, from: flow, where: t > 0}
  chosen: {use: compute, from: $method, where: method == "flow"}
  c: {use: compute, from: [$method, late]}`
	l.refuses("drop all the rows with method = brief", disjoint)
	l.run(disjoint, "analyses.c.from=[$method, chosen]")
}

func TestEpochsFollowTheirOwnRun(t *testing.T) {
	l := newLab(t)
	result := l.run(
		network + `  full: &gd {use: gradient_descent, model: net, data: points, loss: logistic, rate: 0.1, steps: 10, checkpoints: 1}
  part: {<<: *gd, batch_size: $size}
sweep: {size: [4, 10]}
analyses:
  both: {use: compute, from: [full, part], where: t > 0, columns: {ratio: full.epoch / part.epoch}}
  mean: {use: summarize, from: both, over: [size], columns: [ratio]}`,
	)
	l.wantTable(result.Table("mean").Brief(), "t,ratio_mean,ratio_std,count\n1,3.5,2.1213203435596424,2\n")
}

func TestWrongColumnsAreFoundAtCheck(t *testing.T) {
	l := newLab(t)
	for stage, message := range map[string]string{
		"analyses: {a: {use: summarize, from: flow, over: [t], columns: [train_los]}}": `did you mean "train_loss"`,
		"analyses: {a: {use: summarize, from: flow}}":                                  "any of t",
		"analyses: {a: {use: summarize, from: flow, over: [test_loss]}}":               "not a key",
		"analyses: {a: {use: compute, from: flow, where: t}}":                          "not true or false",
		"analyses: {a: {use: compute, from: flow, columns: {b: t +}}}":                 "unexpected token",
		"analyses: {a: {use: compute, from: flow.kernel}}":                             "no such table",
		"plots: {a: {use: histogram, from: net, x: activation}}":                       "holds text",
	} {
		if _, err := l.parse(network + stage); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", stage, err, message)
		}
	}
}

func TestFailuresAreNeverAveragedQuietly(t *testing.T) {
	l := newRows(t)
	l.write("b.csv", []byte("x,y,name\n"))
	result, _ := l.try(rows + `analyses:
  strict: {use: summarize, from: rows, over: [part], columns: [x]}
  lenient: {use: summarize, from: rows, over: [part], columns: [x], partial: true}`)
	if result.Failed != 1 || result.Skipped != 1 || result.Table("strict") != nil {
		t.Errorf("got %+v", result.Counts)
	}
	l.wantTable(result.Table("lenient"), "x_mean,x_std,x_min,x_median,x_max,count,missing\n2,1,1,2,3,3,1\n")
}

func TestPlots(t *testing.T) {
	l := newLab(t)
	const swept = network + "sweep: {seed: {range: 3}}\n"
	l.refuses(
		"differ in seed",
		swept+"plots: {p: {use: line, from: flow, x: t, y: train_loss}}",
		"models.net.seed=$seed",
	)
	result := l.run(swept+`plots:
  p: {use: line, from: flow, x: t, y: [train_loss, test_loss], over: [seed], log_x: true, title: "<script>&amp;"}`, "models.net.seed=$seed")
	files := result.Stages[len(result.Stages)-1].Files
	if size := must(png.DecodeConfig(bytes.NewReader(files["png"]))); size.Width < 600 || size.Height < 400 {
		t.Errorf("the PNG is %d × %d", size.Width, size.Height)
	}
	l.wantTexts(files["svg"], "<script>&amp;", "train_loss", "test_loss", "t")
}

// wantTexts expects well-formed XML that has the given texts.
func (l lab) wantTexts(svg []byte, wanted ...string) {
	l.Helper()
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if text, ok := must(token, err).(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	for _, want := range wanted {
		if !slices.Contains(texts, want) {
			l.Errorf("the SVG has no text %q", want)
		}
	}
}

const oneTable = "datasets: {d: {use: table, path: d.csv}}\n"

func (l lab) svg(plot string) []byte {
	l.Helper()
	return l.run(oneTable + "plots: {p: {from: d, " + plot + "}}").Stages[1].Files["svg"]
}

func TestTextStaysTextInPlots(t *testing.T) {
	l := newLab(t)
	long := strings.Repeat("x", 100_000)
	l.write("d.csv", []byte("x,y,v\x02w,c\n0,1,1,a\x01b\n1,2,2,</text>]]>\uffff\n2,3,3,"+long+"\n"))
	cells := []string{"a\ufffdb", "</text>]]>\ufffd"}
	for _, plot := range []string{
		"use: scatter, x: x, y: y, color: c", "use: line, x: c, y: y", "use: histogram, x: x, color: c",
		"use: line, x: x, y: y, panel: c", `use: heatmap, x: x, y: c, color: "v\x02w"`,
	} {
		svg := l.svg(plot + `, title: "font-family:Liberation Sans;\e", x_label: "\0x", y_label: "y\b"`)
		l.wantTexts(svg, append(cells, "font-family:Liberation Sans;\ufffd", "\ufffdx", "y\ufffd")...)
	}
	l.wantTexts(l.svg("use: scatter, x: c, y: y, color: c, width: 40cm"), long[:199]+"…", long[:47]+"…")
	l.wantTexts(l.svg(`use: line, x: x, y: [y, "v\x02w"]`), "v\ufffdw")
}

func TestPlotsOfManyColours(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws 200,000 points")
	}
	l := newLab(t)
	text := []byte("x,part,c\n")
	for i := range 200_000 {
		text = fmt.Appendf(text, "%d,%d,c%[1]d\n", i, i%36)
	}
	l.write("d.csv", text)
	l.wantTexts(l.svg("use: scatter, x: x, y: x, color: c, panel: part"), "c0", "c199999")
	l.refuses("over the limit of 100000", oneTable+"plots: {p: {use: histogram, from: d, x: x, color: c}}")
}

func TestCrossover(t *testing.T) {
	l := newRows(t)
	const text = rows + "analyses: {c: {use: crossover, from: rows, over: [part], x: x, y: y, level: 5}}"
	l.wantTable(l.run(text).Table("c"), "crossover,direction\n2,up\n")
	l.wantTable(l.run(text, "analyses.c.level=8").Table("c"), "crossover,direction\n,below\n")
	l.wantTable(l.run(text, "analyses.c.level=1.5").Table("c"), "crossover,direction\n4.857142857142858,down\n")
	l.write("b.csv", []byte("x,y,name\n1,1,p\n"))
	l.refuses("several rows for one x", text)
}

// grid is a table with the keys a, b and seed.
const grid = `
sweep: {a: [1, 2, 3], b: [1, 2], seed: [0, 1]}
datasets:
  cell: {use: function, name: ackley, dim: $a, n: $b, seed: $seed}
analyses:
  grid:
    use: compute
    from: cell
    columns: {gap: a + 10 * b, size: a + 0, noisy: "a + 10 * b + (seed == 0 ? 50 : -50) * a", against: b - 10 * a}
`

func TestCorrelate(t *testing.T) {
	l := newLab(t)
	const text = grid +
		"  c: {use: correlate, from: grid, over: [a, b], repeats: seed, x: [size, noisy, against], y: gap}"
	table := l.run(text).Table("c")
	if keys := results.Names(
		table.Keys(),
	); !slices.Equal(keys, []string{"x"}) ||
		table.Column("x").String(2) != "against" {
		t.Fatalf("got\n%s", csvOf(table))
	}
	// Of 15 pairs, size ties 3 and has 3 in the wrong order. It does not move along b, where against is right.
	for column, want := range map[string][]float64{
		"kendall": {6 / math.Sqrt(12*15), 1, -3. / 15}, "granulated": {0.5, 1, 0}, "count": {6, 6, 6},
	} {
		for row, value := range want {
			l.wantClose(column, table.Column(column).Number(row), value, 1e-12)
		}
	}
	low, high := table.Column("kendall_low").Floats, table.Column("kendall_high").Floats
	if low[1] != 1 || !(low[2] < -0.2 && -0.2 < high[2]) {
		t.Errorf("the intervals are from %v to %v", low, high)
	}

	single := l.run(text, "analyses.c.x=size", "analyses.c.repeats=null", "analyses.c.over=a").Table("c")
	if single.Column("x") != nil || single.Len() != 4 || !single.Column("kendall_low").Null[0] {
		t.Errorf("three points for each b and seed give\n%s", csvOf(single))
	}
	l.refuses("size is there twice", text, "analyses.c.x=[size, size]")
	l.refuses("repeats: gap is not a key", text, "analyses.c.repeats=gap")
	l.refuses("any of a, b", text, "analyses.c.over=null")
}

func TestCombineRanks(t *testing.T) {
	l := newLab(t)
	l.write("d.csv", []byte("name,up,down\np,5,1\nq,5,\nr,,\ns,-1,2\n"))
	const text = oneTable + "analyses: {c: {use: combine_ranks, from: d, largest: up, smallest: down}}"
	score := l.run(text).Table("c").Column("score")
	for row, product := range []float64{3.5 * 4, 3.5 * 1.5, 1 * 1.5, 2 * 3} {
		l.wantClose("score", score.Number(row), math.Log(product/16), 1e-11)
	}
	l.refuses("up is in largest too", text, "analyses.c.smallest=up")
	l.refuses("name the columns", text, "analyses.c.smallest=null", "analyses.c.largest=null")

	grouped := l.run(grid + "  c: {use: combine_ranks, from: grid, over: a, largest: gap}").Table("c")
	for row := range grouped.Len() {
		l.wantClose("score", grouped.Column("score").Number(row), math.Log(grouped.Column("a").Number(row)/3), 1e-11)
	}
}

func TestAtLast(t *testing.T) {
	l := newLab(t)
	const text = unlike + `sweep: {time: [2, 4], measure: [spectral, vc]}
analyses:
  ends: {use: compute, from: flow, at: last}
  wanted: {use: compute, from: flow, where: t == time}
  mean: {use: summarize, from: [flow, $measure], at: last, over: [time], columns: [flow.t]}`
	result := l.run(text, "solvers.flow.time=$time", "models.net.activation=relu")
	l.wantTable(result.Table("ends"), csvOf(result.Table("wanted")))
	l.wantTable(result.Table("mean").Brief(), `
measure,flow_t_mean,flow_t_std,count
spectral,3,1.4142135623730951,2
vc,3,1.4142135623730951,2
`)

	const named = network + "sweep: {t: [2, 4]}\nanalyses: {c: {use: summarize, from: flow, at: last, over: t}}"
	l.wantClose("the mean end", last(l.run(named, "solvers.flow.time=$t").Table("c"), "flow_t_mean"), 3, 0)
}
