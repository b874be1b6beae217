package registry

import "github.com/boundlab/boundlab/results"

// A Standing says what a bound's numbers claim.
type Standing string

// The standings, from the strongest claim down.
const (
	Guarantee Standing = "guarantee"
	Estimate  Standing = "estimate"
	Score     Standing = "score"
)

// Claim puts the standing in words, for whoever reads the numbers.
func (s Standing) Claim() string {
	return map[Standing]string{
		Guarantee: "a guarantee, which holds with probability 1 − delta",
		Estimate:  "an estimate, not a guarantee",
		Score:     "a score, which only ranks",
	}[s]
}

// HoldsColumn names the column that says whether a gap is within its bound.
const HoldsColumn = "holds"

// withHolds returns a bound's table with the column holds, if it has both gap and gap_bound.
func withHolds(table *results.Table) *results.Table {
	gap, bound := table.Column("gap"), table.Column("gap_bound")
	if gap == nil || bound == nil || !gap.Type.Numeric() || !bound.Type.Numeric() || table.Column(HoldsColumn) != nil {
		return table
	}
	longer := &results.Table{Name: table.Name, Open: table.Open}
	longer.Columns = append(longer.Columns, table.Columns...)
	holds := longer.Add(results.Field{
		Name: HoldsColumn, Type: results.Bool, Main: gap.Main, Doc: "Whether gap is at most gap_bound.",
	})
	for row := range table.Len() {
		if gap.Null[row] || bound.Null[row] {
			holds.Append(nil)
		} else {
			holds.Append(gap.Number(row) <= bound.Number(row))
		}
	}
	return longer
}
