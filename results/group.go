package results

import "math"

// Groups collects the rows that agree in the columns, in order of first appearance.
func Groups(columns []*Column, rows int) [][]int {
	if len(columns) == 0 && rows > 0 {
		all := make([]int, rows)
		for row := range all {
			all[row] = row
		}
		return [][]int{all}
	}
	classes, count := classify(rows, columns)
	return collect(classes, count)
}

// Matches returns a function that gives, for each of our rows, those of their rows that agree with it, column by column.
func Matches(ours []*Column, ourRows int, theirs []*Column, theirRows int) func(row int) []int {
	classes, count := classify(ourRows+theirRows, ours, theirs)
	groups := collect(classes[ourRows:], count)
	return func(row int) []int { return groups[classes[row]] }
}

// collect lists the places of each class.
func collect(classes []int32, count int) [][]int {
	sizes, groups, all := make([]int, count), make([][]int, count), make([]int, len(classes))
	for _, class := range classes {
		sizes[class]++
	}
	for class, size := range sizes {
		groups[class], all = all[:0:size], all[size:]
	}
	for place, class := range classes {
		groups[class] = append(groups[class], place)
	}
	return groups
}

// classify numbers the rows of some tables, one after the other, so that rows get one number if they agree in every column.
func classify(rows int, tables ...[]*Column) (classes []int32, count int) {
	classes, count = make([]int32, rows), min(rows, 1)
	for column := range tables[0] {
		values, own := numbering{limit: int64(2*rows + 64)}, make([]int32, 0, rows)
		for _, table := range tables {
			own = values.appendColumn(own, table[column])
		}
		pairs := numbering{limit: values.limit}
		for row, class := range classes {
			classes[row] = pairs.whole(int64(class)*int64(values.count) + int64(own[row]))
		}
		count = int(pairs.count)
	}
	return classes, count
}

// A numbering counts off values as they first appear. A whole number is one value whether it is an Int or a Float.
type numbering struct {
	count, null int32 // null and the tables' entries are one more than the number
	limit       int64
	small       []int32 // for whole numbers below limit, which are most keys
	wholes      map[int64]int32
	fractions   map[float64]int32
	texts       map[string]int32
}

func (n *numbering) appendColumn(numbers []int32, c *Column) []int32 {
	for row, null := range c.Null {
		var number int32
		switch {
		case null:
			number = n.take(&n.null)
		case c.Type == Text:
			number = lookUp(n, &n.texts, c.Texts[row])
		case c.Type != Float:
			number = n.whole(c.Ints[row])
		case c.Floats[row] == math.Trunc(c.Floats[row]) && math.Abs(c.Floats[row]) < 1<<62:
			number = n.whole(int64(c.Floats[row]))
		default:
			number = lookUp(n, &n.fractions, c.Floats[row])
		}
		numbers = append(numbers, number)
	}
	return numbers
}

func (n *numbering) whole(x int64) int32 {
	if x < 0 || x >= n.limit {
		return lookUp(n, &n.wholes, x)
	}
	if x >= int64(len(n.small)) {
		n.small = append(n.small, make([]int32, min(n.limit, 2*x+1)-int64(len(n.small)))...)
	}
	return n.take(&n.small[x])
}

func (n *numbering) take(entry *int32) int32 {
	if *entry == 0 {
		n.count++
		*entry = n.count
	}
	return *entry - 1
}

func lookUp[K comparable](n *numbering, table *map[K]int32, value K) int32 {
	entry, known := (*table)[value]
	if !known {
		if *table == nil {
			*table = map[K]int32{}
		}
		(*table)[value] = n.take(&entry) + 1
	}
	return entry - 1
}
