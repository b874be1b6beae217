package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// oneRow has a column of each type with a value, and one without.
func oneRow() *Frame {
	table := &results.Table{}
	for name, value := range map[string]any{
		"n": 7, "big": 1<<53 + 1, "x": -2.5, "ok": true, "name": "a,b", "day": "2024-03-01",
		"exp": 3, "count": 2, "lift force": 4.5, "run_loss": 0.5,
	} {
		table.Add(results.Field{Name: name, Type: results.TypeOf(value)}).Append(value)
		table.Add(results.Field{Name: "no_" + name, Type: results.TypeOf(value)}).Append(nil)
	}
	return &Frame{Table: table, job: &registry.Job{For: registry.Serially}}
}

var answers = map[string]any{
	"no_x > 0 || n > 1":                 true,
	"no_x > 0 || n > 9":                 nil,
	"n > 1 or no_ok":                    true,
	"no_ok && n > 9":                    false,
	"no_ok and ok":                      nil,
	"!no_ok":                            nil,
	"not (no_x > 0 && !ok)":             true,
	"no_x == 1":                         nil,
	"no_x != 1":                         nil,
	`no_name != "a"`:                    nil,
	"no_x == no_x":                      nil,
	"no_x == nil":                       true,
	"nil != x":                          true,
	"no_x + 1 == nil":                   true,
	"no_ok ? 1 : 2":                     int64(2),
	"if no_x > 0 { 1 } else { 2 }":      int64(2),
	"ok ? nil : 1":                      nil,
	"no_ok ?: ok":                       true,
	"no_x ?? 0":                         0.0,
	"(no_n + 1) ?? n":                   int64(7),
	"-no_n":                             nil,
	"-n":                                int64(-7),
	"+x":                                -2.5,
	"sqrt(x) ?? 1":                      1.0,
	"!(log(x) > 0)":                     nil,
	"0 / 0 == nil":                      true,
	"n % 0":                             nil,
	"n % 4":                             int64(3),
	"n / 2":                             3.5,
	"2 ^ 3 + n ** 2":                    57.0,
	"big * 1000 - 1":                    int64((1<<53+1)*1000 - 1),
	"1 < (n + 1) * 2 < 20":              true,
	"1 < (ok && no_ok ? 9 : 2) + 1 < 4": true,
	"1 < no_n + 1 < 20":                 nil,

	"n in [1, 7]":          true,
	"no_n in [1, 7]":       nil,
	"n not in [1, no_n]":   nil,
	"n in [7, no_n]":       true,
	"no_n in [1, nil]":     true,
	"n in [1, nil]":        false,
	"n in 1..9":            true,
	"n in 1..no_n":         nil,
	`name in ["a,b", "c"]`: true,
	`no_name not in ["c"]`: nil,
	"x in [-2.5]":          true,
	"-1 in [-1]":           true,

	"min(n, 3)":                          int64(3),
	"max(x, no_x)":                       nil,
	"max([x, no_x])":                     nil,
	"mean([n, 1])":                       4.0,
	"mean(n, 1)":                         4.0,
	"sum([n, 1])":                        int64(8),
	"sum([n, no_n])":                     nil,
	"sum([n, 1], # * 2)":                 int64(16),
	"sum([no_n], # * 2)":                 nil,
	"count([ok, no_ok])":                 int64(1),
	"count([n, no_n, 0], # > 1)":         int64(1),
	"len([n, no_n])":                     int64(2),
	"any([no_n, n], # > 1)":              true,
	"all([no_n, n], # > 1)":              nil,
	"none([no_n, n], # > 1)":             false,
	"first(filter([no_x, x], # != nil))": -2.5,
	"reduce(1..3, #acc + # * n, 0)":      42.0,
	"abs(no_x)":                          nil,
	"round(x)":                           -3.0,
	"int(x)":                             int64(-2),
	"string(no_n)":                       nil,
	"type(no_n)":                         "nil",
	"log10(100)":                         2.0,

	`name + "c"`:                     "a,bc",
	`no_name + "c"`:                  nil,
	`name matches "^a"`:              true,
	`no_name contains "a"`:           nil,
	`split(name, ",")[1]`:            "b",
	`split(no_name, ",")[1]`:         nil,
	"name[:1]":                       "a",
	"no_name[1:]":                    nil,
	"name | upper()":                 "A,B",
	`{"a,b": 1}[name]`:               1.0,
	`{a: 1}?.b ?? 2`:                 2.0,
	"date(day).Year()":               int64(2024),
	"date(no_day).Year()":            nil,
	`date(day) < date("2025-01-01")`: true,

	"exp + exp(0)":                 4.0,
	"count + count([ok])":          int64(3),
	`$env["lift force"] * 2`:       9.0,
	"run.loss":                     0.5,
	"let twice = 2 * n; twice + 1": int64(15),
	`!ok && int(name) > 0`:         false,
}

func TestExpressions(t *testing.T) {
	for text, want := range answers {
		c, err := oneRow().Evaluate(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := c.Value(0); got != want {
			t.Errorf("%s is %T %[2]v, want %T %[3]v", text, got, want)
		}
	}
}

func TestALongTableIsEvaluatedAsItsRowsAre(t *testing.T) {
	const rows = 2*blockRows + 3
	f := oneRow()
	f.Table = results.NewTable("", results.Field{Name: "i", Type: results.Int})
	for i := range rows {
		f.AppendRow(i)
	}
	// Only the last block has a number that is not whole, and only the others have a NULL.
	c, err := f.Evaluate(fmt.Sprintf("i == %d ? 0.5 : i %% %d == 7 ? nil : i", rows-1, blockRows))
	if err != nil || c.Len() != rows || c.Type != results.Float {
		t.Fatal(err, c)
	}
	for i := range rows - 1 {
		if isNull := i%blockRows == 7; c.Null[i] != isNull || !isNull && c.Floats[i] != float64(i) {
			t.Fatalf("row %d is %v", i, c.Value(i))
		}
	}
	_, err = f.Evaluate(fmt.Sprintf("i > %d ? int(i / 0) : 0", blockRows))
	if want := fmt.Sprintf("in row %d:", blockRows+1); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want the first failure, %s", err, want)
	}
}

func TestRefusedExpressions(t *testing.T) {
	for text, message := range map[string]string{
		"big * big":                        "64 bits",
		"big + 9223372036854775807":        "64 bits",
		"ok ? 4294967296 * 4294967296 : 0": "64 bits",
		"-(-9223372036854775807 - 1)":      "64 bits",
		"abs(-9223372036854775807 - 1)":    "64 bits",
		"int(n / 0)":                       "64 bits",
		"sum([9223372036854775807, n])":    "64 bits",
		"mean(x ?? 0)":                     "summarize",
		strings.Repeat("(", 40) + "ok" + strings.Repeat(" ?: ok)", 40): "the limit",

		"n = 1":             "compare with ==",
		"n is null":         "== nil",
		"(n > 0) & ok":      "&&",
		"now()":             "cached",
		"name > 1":          "mismatched types",
		"[no_x, int(name)]": "invalid operation", // a NULL nearby hides no error
		"nn":                "no column",
		"let x = 1; x":      "redeclare",
	} {
		if _, err := oneRow().Evaluate(text); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", text, err, message)
		}
	}
}

func TestAggregatesOfAColumnAreRefusedBeforeAnyRow(t *testing.T) {
	for text, stage := range map[string]string{
		"x - mean(x)": "summarize", "x / sum(x)": "summarize", "median(2 * x)": "summarize", "count(ok)": "summarize",
		"std(x)": "summarize", "x | mean()": "summarize", "x == max(x)": "select", "min(run.loss)": "select",
		"x - first(x)": "select", "max(name)": "select",
	} {
		if _, err := oneRow().compile(text); err == nil || !strings.Contains(err.Error(), stage+" stage") {
			t.Errorf("%s: got %v, want the advice to use %s", text, err, stage)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for text := range answers {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := oneRow().Evaluate(text); err == nil && c.Len() != 1 {
			t.Fatalf("one row gave %d values", c.Len())
		}
	})
}
