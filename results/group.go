package results

import "math"

// Tables of a million rows are grouped and joined while a user waits. So rows are numbered by their values one
// column at a time, with maps of plain types, and no key is built for each row.

// Groups collects the rows that agree in the columns, in order of first appearance.
func Groups(columns []*Column, rows int) [][]int { return collect(classify(rows, columns)) }

// Matches returns a function that gives, for each of our rows, those of their rows that agree with it.
// The columns are compared in pairs.
func Matches(ours []*Column, ourRows int, theirs []*Column, theirRows int) func(row int) []int {
	classes, count := classify(ourRows+theirRows, ours, theirs)
	groups := collect(classes[ourRows:], count)
	return func(row int) []int { return groups[classes[row]] }
}

// collect lists the places of each class. The lists share one array.
func collect(classes []int, count int) [][]int {
	sizes := make([]int, count)
	for _, class := range classes {
		sizes[class]++
	}
	groups := make([][]int, count)
	room := make([]int, len(classes))
	for class, size := range sizes {
		groups[class] = room[:0:size]
		room = room[size:]
	}
	for place, class := range classes {
		groups[class] = append(groups[class], place)
	}
	return groups
}

// classify numbers the rows of some tables, one after the other. Rows get one number if they agree in every column.
func classify(rows int, tables ...[]*Column) (classes []int, count int) {
	if len(tables[0]) == 0 {
		return make([]int, rows), min(rows, 1)
	}
	classes, count = classifyColumn(rows, tables, 0)
	for column := 1; column < len(tables[0]); column++ {
		own, ownCount := classifyColumn(rows, tables, column)
		pairs := newWholes(rows)
		count = 0
		for row, class := range classes {
			classes[row] = pairs.number(int64(class)*int64(ownCount)+int64(own[row]), &count)
		}
	}
	return classes, count
}

// classifyColumn numbers the values of one column. A whole number is one value whether it is an Int or a Float.
func classifyColumn(rows int, tables [][]*Column, column int) (classes []int, count int) {
	classes = make([]int, 0, rows)
	nulls := map[bool]int{}
	texts := map[string]int{}
	wholes := newWholes(rows)
	fractions := map[float64]int{}
	for _, table := range tables {
		c := table[column]
		for row, null := range c.Null {
			var class int
			switch {
			case null:
				class = number(nulls, true, &count)
			case c.Type == Text:
				class = number(texts, c.Texts[row], &count)
			case c.Type != Float:
				class = wholes.number(c.Ints[row], &count)
			case isWhole(c.Floats[row]):
				class = wholes.number(int64(c.Floats[row]), &count)
			default:
				class = number(fractions, c.Floats[row], &count)
			}
			classes = append(classes, class)
		}
	}
	return classes, count
}

// wholes numbers whole values. Ids and axes mostly count up from zero, and a list finds those far sooner than a map.
type wholes struct {
	small  []int // one more than each value's number, or zero if it has none
	others map[int64]int
}

func newWholes(rows int) wholes { return wholes{make([]int, rows), map[int64]int{}} }

func (w wholes) number(value int64, next *int) int {
	if value < 0 || value >= int64(len(w.small)) {
		return number(w.others, value, next)
	}
	if w.small[value] == 0 {
		*next++
		w.small[value] = *next
	}
	return w.small[value] - 1
}

func isWhole(x float64) bool { return x == math.Trunc(x) && math.Abs(x) < 1<<63 }

// number gives a value that has none yet the next number.
func number[V comparable](numbers map[V]int, value V, next *int) int {
	n, known := numbers[value]
	if !known {
		n = *next
		numbers[value] = n
		*next++
	}
	return n
}
