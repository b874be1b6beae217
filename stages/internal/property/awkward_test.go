package property

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
)

// A source draws one input's settings and data.
type source struct{ *rand.Rand }

func oneOf[T any](s source, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s source) chance(p float64) bool     { return s.Float64() < p }
func (s source) between(low, high int) int { return low + s.IntN(high-low+1) }

// magnitude is uniform in the logarithm, and has three digits so that a spec can hold it exactly.
func (s source) magnitude(low, high float64) float64 {
	return rounded(low * math.Pow(high/low, s.Float64()))
}

func rounded(x float64) (y float64) {
	_, _ = fmt.Sscan(fmt.Sprintf("%.3g", x), &y)
	return y
}

// A shape is the size of a table, and what its cells are like before they are made awkward.
type shape struct {
	rows, features int
	density        float64
	rank           int // of a table that is mostly a few patterns, or zero
}

// normal draws count rows of standard normal cells, whose target depends on the first and last features.
func (s source) normal(shape shape, count, classes int) []oracle.Row {
	patterns := make([]float64, shape.rank*shape.features)
	for i := range patterns {
		patterns[i] = s.NormFloat64() / math.Sqrt(float64(shape.rank))
	}
	rows := make([]oracle.Row, count)
	for i := range rows {
		x := make([]float64, shape.features)
		for j := range x {
			if s.chance(shape.density) {
				x[j] = s.NormFloat64() / float64(1+10*shape.rank)
			}
		}
		for pattern := range slices.Chunk(patterns, shape.features) {
			amount := s.NormFloat64()
			for j := range x {
				x[j] += amount * pattern[j]
			}
		}
		y := math.Sin(2*x[0]) + x[len(x)-1] + s.NormFloat64()/2
		if classes > 0 {
			y = math.Floor(float64(classes) * (0.5 + math.Atan(y)/math.Pi))
		}
		rows[i] = oracle.Row{X: x, Y: y}
	}
	for i := 0; classes > 0 && i < len(rows); i += shape.rows { // every file has every class
		for class := range min(classes, len(rows)-i) {
			rows[i+class].Y = float64(class)
		}
	}
	return rows
}

// spoil makes some rows awkward in the ways that users' tables are, and says how. The first n are the training rows.
func (s source) spoil(rows []oracle.Row, n int, numbers bool) string {
	var notes []string
	column := func() int { return s.IntN(len(rows[0].X)) }
	change := func(p float64, note string, amount float64, each func(row *oracle.Row)) {
		if s.chance(p) {
			notes = append(notes, fmt.Sprint(note, " ", amount))
			for i := range rows {
				each(&rows[i])
			}
		}
	}
	a, b, factor := column(), column(), s.magnitude(0.1, 3)
	change(0.15, "collinear", factor, func(row *oracle.Row) { row.X[a] = factor * row.X[b] })
	constant, level := column(), oneOf(s, 0, 1, 20, 2024.)
	change(0.15, "constant", level, func(row *oracle.Row) { row.X[constant] = level })
	shifted, offset := column(), s.magnitude(1, 1e9)
	change(0.15, "one offset", offset, func(row *oracle.Row) { row.X[shifted] += offset })
	common := s.magnitude(1, 1e4)
	change(0.08, "offsets", common, func(row *oracle.Row) {
		for j := range row.X {
			row.X[j] += common
		}
	})
	scaled, scale := column(), s.magnitude(1e-6, 1e9)
	change(0.2, "one scale", scale, func(row *oracle.Row) { row.X[scaled] *= scale })
	unit := s.magnitude(1e-6, 1e9)
	change(0.15, "scale", unit, func(row *oracle.Row) {
		for j := range row.X {
			row.X[j] *= unit
		}
	})
	if numbers {
		size, base := s.magnitude(1e-6, 1e6), oneOf(s, 0, 0, 100.)
		change(0.3, "target scale", size, func(row *oracle.Row) { row.Y = size * (base + row.Y) })
	}
	if s.chance(0.15) {
		at, value := oneOf(s, s.IntN(n), s.IntN(len(rows))), s.magnitude(10, 1e9)
		rows[at].X[column()] = value
		notes = append(notes, fmt.Sprint("outlier ", value, " in row ", at))
	}
	if s.chance(0.15) && n > 4 {
		for i := 4; i < n; i += 2 {
			rows[i] = rows[s.IntN(i)]
		}
		notes = append(notes, "repeats")
	}
	if s.chance(0.15) {
		slices.SortStableFunc(rows[:n], func(a, b oracle.Row) int { return cmp.Compare(a.Y, b.Y) })
		notes = append(notes, "sorted")
	}
	return strings.Join(notes, ", ")
}

// csv writes rows under the header x0, x1, …, y, followed by any gradients as g0, g1, ….
func csv(rows []oracle.Row, gradients [][]float64) []byte {
	var text []byte
	for j := range rows[0].X {
		text = fmt.Appendf(text, "x%d,", j)
	}
	text = append(text, 'y')
	for j := 0; gradients != nil && j < len(rows[0].X); j++ {
		text = fmt.Appendf(text, ",g%d", j)
	}
	for i, row := range rows {
		text = append(text, '\n')
		for _, x := range row.X {
			text = fmt.Appendf(text, "%v,", x)
		}
		text = fmt.Append(text, row.Y)
		for j := 0; gradients != nil && j < len(row.X); j++ {
			text = fmt.Appendf(text, ",%v", gradients[i][j])
		}
	}
	return append(text, '\n')
}
