package plot

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/statistic"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// A level is the rows that share a value of a column, or all the rows if there is no column.
type level struct {
	label   tex.Text
	renamed bool // the label is one of the user's names
	rows    []int
}

func byValue(c *results.Column, rows int) [][]int {
	if c == nil {
		return [][]int{data.Range(0, rows)}
	}
	return results.Groups([]*results.Column{c}, rows)
}

// largestFirst orders levels by the mean of a column over their rows. Those where it is NULL come last.
func largestFirst(levels []level, by *results.Column) []level {
	keys := make([]float64, len(levels))
	for i, l := range levels {
		keys[i] = -meanOr(math.Inf(-1), by, l.rows)
	}
	return statistic.Arranged(levels, statistic.Order(keys))
}

// numbered gives each row the index of its level.
func numbered(levels []level, rows int) []int {
	indices := make([]int, rows)
	for index, l := range levels {
		for _, row := range l.rows {
			indices[row] = index
		}
	}
	return indices
}

// splitter returns a function that cuts some rows by their levels.
func splitter(levels []level, rows int) func(rows []int) [][]int {
	if len(levels) == 1 {
		return func(rows []int) [][]int { return [][]int{rows} }
	}
	levelOf := numbered(levels, rows)
	return func(rows []int) [][]int {
		parts := make([][]int, len(levels))
		for _, row := range rows {
			parts[levelOf[row]] = append(parts[levelOf[row]], row)
		}
		return parts
	}
}

func groupRows(rows []int, keys []*results.Column) [][]int {
	if len(keys) > 0 && len(rows) == keys[0].Len() { // all of them, in order
		return results.Groups(keys, len(rows))
	}
	groups := results.Groups((&results.Table{Columns: keys}).Take(rows).Columns, len(rows))
	for _, group := range groups {
		for i, at := range group {
			group[i] = rows[at]
		}
	}
	return groups
}

// severalRows names the keys in which two rows of one point differ.
func severalRows(keys []*results.Column, a, b int, places string) error {
	agrees := func(key *results.Column) bool { return key.Compare(a, b) == 0 }
	differing := slices.DeleteFunc(slices.Clone(keys), agrees)
	if len(differing) == 0 {
		return errors.New("one point has several rows, and no key tells them apart: " +
			"summarize them first, or use a scatter")
	}
	return fmt.Errorf("one point has several rows, which differ in %s: put that in %s or over, or fix it in where",
		strings.Join(results.Names(differing), " and "), places)
}

// average returns the mean and deviation of the values that are not NULL.
func average(rows []int, value func(row int) float64) (mean, deviation float64) {
	if len(rows) == 1 {
		return value(rows[0]), 0
	}
	var values []float64
	for _, row := range rows {
		if x := value(row); !math.IsNaN(x) {
			values = append(values, x)
		}
	}
	mean, deviation = stat.MeanStdDev(values, nil)
	if len(values) < 2 {
		deviation = 0
	}
	return mean, deviation
}
