package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
)

// A Preparation says what a table learns from its training rows. A sample inherits it, and learns from its own.
type Preparation struct {
	// Categories holds, for each stored column, the names that its codes stand for, or nil if it is a number.
	// It is nil if all are numbers.
	Categories [][]string
	// Fill allows NaN in the stored rows, which reads as the mean.
	Fill        bool
	Standardize bool
}

func (p Preparation) learns() bool { return p.Categories != nil || p.Fill || p.Standardize }

func (p Preparation) categoriesOf(column int) []string {
	if p.Categories == nil {
		return nil
	}
	return p.Categories[column]
}

// A tally sums up one stored column over the training rows that have a value in it.
type tally struct {
	count           int
	low, high, mean float64
	// squares sums the squared distances from the mean, in units of high − low so that they cannot overflow.
	squares float64
	codes   []int // how often each category occurs
}

// learn returns the encoding that the examples decide, and the names of its inputs. Columns names the stored ones.
func (p Preparation) learn(train data.Examples, columns []string) (encoding data.Encoding, names []string, err error) {
	for j, t := range p.tally(train) {
		if t.count == 0 {
			return nil, nil, fmt.Errorf("no training row has a value in the column %q: name it in ignore", columns[j])
		}
		if t.codes == nil {
			encoding = append(encoding, p.number(t, train.Len()))
			names = append(names, columns[j])
			continue
		}
		column := oneHot(t)
		encoding = append(encoding, column)
		for code, indicator := range column.Indicator {
			if indicator != none {
				names = append(names, columns[j]+"="+p.Categories[j][code])
			}
		}
	}
	return encoding, names, nil
}

// none is the position of what is not there, such as the input of a category that no training row has.
const none = -1

// oneHot gives an input to each category that occurs. A gap reads as the categories' frequencies.
func oneHot(t tally) data.Column {
	column := data.Column{Indicator: slices.Repeat([]int{none}, len(t.codes))}
	for code, count := range t.codes {
		if count > 0 {
			column.Indicator[code] = len(column.Means)
			column.Means = append(column.Means, float64(count)/float64(t.count))
		}
	}
	return column
}

// number standardizes over all the rows, with the mean in their gaps. A constant column is only centred.
func (p Preparation) number(t tally, rows int) data.Column {
	column := data.Column{Scale: 1, Means: []float64{t.mean}}
	if p.Standardize {
		column.Centre = t.mean
	}
	if p.Standardize && t.high > t.low {
		column.Scale = (t.high - t.low) * math.Sqrt(t.squares/float64(rows))
	}
	return column
}

// tally makes two passes, since the distances need the mean and the range.
func (p Preparation) tally(train data.Examples) []tally {
	width := train.Inputs.Width
	tallies := make([]tally, width)
	for j := range tallies {
		tallies[j] = tally{low: math.Inf(1), high: math.Inf(-1)}
		if categories := p.categoriesOf(j); categories != nil {
			tallies[j].codes = make([]int, len(categories))
		}
	}
	forEachValue := func(visit func(t *tally, x float64)) {
		for _, row := range train.Rows {
			for j, x := range train.Inputs.Numbers[row*width:][:width] {
				if !math.IsNaN(x) {
					visit(&tallies[j], x)
				}
			}
		}
	}
	forEachValue(func(t *tally, x float64) {
		t.count++
		t.low = min(t.low, x)
		t.high = max(t.high, x)
		t.mean += (x - t.mean) / float64(t.count)
		if t.codes != nil {
			t.codes[int(x)]++
		}
	})
	forEachValue(func(t *tally, x float64) {
		distance := (x - t.mean) / (t.high - t.low)
		t.squares += distance * distance
	})
	return tallies
}
