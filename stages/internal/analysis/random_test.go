package analysis

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// dice draw tables and expressions.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// value draws from so few values that ties are common.
func (d dice) value(kind results.Type) any {
	if d.IntN(4) == 0 {
		return nil
	}
	switch kind {
	case results.Int:
		return d.IntN(7) - 3
	case results.Float:
		return float64(d.IntN(9)-4) / 2
	case results.Bool:
		return d.IntN(2) == 0
	}
	return pick(d, "", "a", "ab", "b")
}

var (
	seedKey = results.Field{Name: "seed", Type: results.Int, Key: true}
	timeKey = results.Field{Name: "t", Type: results.Float, Key: true}
	nameKey = results.Field{Name: "method", Type: results.Text, Key: true}
	values  = []results.Field{
		{Name: "n", Type: results.Int}, {Name: "x", Type: results.Float},
		{Name: "ok", Type: results.Bool}, {Name: "name", Type: results.Text},
	}
)

// table has the given columns behind id, which numbers the rows.
func (d dice) table(id string, fields ...results.Field) *results.Table {
	table := results.NewTable("", slices.Concat([]results.Field{{Name: id, Type: results.Int}}, fields)...)
	for row := range 1 + d.IntN(30) {
		cells := []any{row}
		for _, field := range fields {
			cells = append(cells, d.value(field.Type))
		}
		table.AppendRow(cells...)
	}
	return table
}

// create writes a table in SQL.
func create(name string, table *results.Table) string {
	var columns, rows []string
	for _, c := range table.Columns {
		columns = append(columns, c.Name+" "+string(c.Type))
	}
	for row := range table.Len() {
		var cells []string
		for _, c := range table.Columns {
			cell := "'" + c.String(row) + "'"
			if c.Null[row] {
				cell = "NULL"
			}
			cells = append(cells, cell)
		}
		rows = append(rows, "("+strings.Join(cells, ", ")+")")
	}
	return fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s); INSERT INTO %[1]s VALUES %[3]s; ",
		name, strings.Join(columns, ", "), strings.Join(rows, ", "))
}

// A form is an expression in our language and in SQL. Each letter of operands is the type of one verb:
// I is a whole number, F a float, B true or false, and S text.
type form struct{ operands, ours, sql string }

// forms begin, for each type, with two that have no operands.
var forms = map[rune][]form{
	'I': {
		{"", "n", "n"}, {"", "2", "2::BIGINT"},
		{"II", "%s + %s", "%s + %s"}, {"II", "%s - %s", "%s - %s"}, {"II", "%s * %s", "%s * %s"},
		{"II", "%s %% %s", "%s %% %s"}, {"I", "-%s", "-%s"}, {"I", "abs(%s)", "abs(%s)"},
		{"II", "%s ?? %s", "coalesce(%s, %s)"}, {"S", "len(%s)", "length(%s)"},
		{"BII", "%s ? %s : %s", "CASE WHEN %s THEN %s ELSE %s END"},
	},
	'F': {
		{"", "x", "x"}, {"", "0.5", "0.5::DOUBLE"},
		{"FF", "%s + %s", "defined(%s + %s)"}, {"IF", "%s - %s", "%s - %s"}, {"FF", "%s * %s", "defined(%s * %s)"},
		{"FI", "%s / %s", "defined(%s / %s)"}, {"II", "%s / %s", "defined(%s / %s)"}, {"F", "%s ** 2", "pow(%s, 2)"},
		{"F", "sqrt(%s)", "CASE WHEN %s >= 0 THEN sqrt(%[1]s) END"}, {"F", "floor(%s)", "floor(%s)"},
		{"FF", "max(%s, %s)", "CASE WHEN %s >= %s THEN %[1]s WHEN %[1]s < %[2]s THEN %[2]s END"},
		{"FF", "%s ?? %s", "coalesce(%s, %s)"}, {"BF", "%s ? %s : nil", "CASE WHEN %s THEN %s END"},
	},
	'B': {
		{"", "ok", "ok"}, {"", "x > 0", "x > 0"},
		{"BB", "%s && %s", "%s AND %s"}, {"BB", "%s || %s", "%s OR %s"}, {"B", "!%s", "NOT %s"},
		{"BB", "%s and not %s", "%s AND NOT %s"}, {"BB", "%s == %s", "%s = %s"},
		{"FF", "%s < %s", "%s < %s"}, {"IF", "%s == %s", "%s = %s"}, {"II", "%s != %s", "%s <> %s"},
		{"SS", "%s != %s", "%s <> %s"}, {"SS", "%s >= %s", "%s >= %s"}, {"SS", "%s contains %s", "contains(%s, %s)"},
		{"F", "%s == nil", "%s IS NULL"}, {"B", "%s != nil", "%s IS NOT NULL"},
		{"I", "%s in [-1, 2]", "%s IN (-1, 2)"}, {"II", "%s not in [1, %s]", "%s NOT IN (1, %s)"},
		{"III", "%s <= %s <= %s", "%[2]s BETWEEN %[1]s AND %[3]s"},
	},
	'S': {
		{"", "name", "name"}, {"", `"a"`, "'a'"},
		{"SS", "%s + %s", "%s || %s"}, {"SS", "%s ?? %s", "coalesce(%s, %s)"}, {"I", "string(%s)", "%s::VARCHAR"},
	},
}

func (d dice) expression(kind rune, depth int) (ours, sql string) {
	choices := forms[kind]
	if depth == 0 {
		choices = choices[:2]
	}
	f := pick(d, choices...)
	var ourOperands, sqlOperands []any
	for _, operand := range f.operands {
		ours, sql := d.expression(operand, depth-1)
		ourOperands = append(ourOperands, "("+ours+")")
		sqlOperands = append(sqlOperands, "("+sql+")")
	}
	return fmt.Sprintf(f.ours, ourOperands...), fmt.Sprintf(f.sql, sqlOperands...)
}
