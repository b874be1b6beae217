package query

import (
	"flag"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/boundlab/boundlab/results"
)

func awkward() *Frame {
	table := results.NewTable("",
		results.Field{Name: "n", Type: results.Int}, results.Field{Name: "x", Type: results.Float},
		results.Field{Name: "ok", Type: results.Bool}, results.Field{Name: "name", Type: results.Text})
	for _, n := range []any{0, -3, 7, 1<<53 + 1, nil} {
		for i, x := range []any{0.0, -2.5, 7.0, math.Inf(1), 1e-320, nil} {
			table.AppendRow(n, x, []any{true, false, nil}[i%3], []any{"a", "", nil, "b"}[i%4])
		}
	}
	return &Frame{Table: table}
}

func draw(t *rapid.T, kind string, depth int) string {
	forms := map[string][]string{
		"N": {"n", "x", "2", "0", "0.5", "-N", "abs(N)", "sqrt(N)", "log(N)", "N + N", "N - N", "N * N", "N / N", "N ** N"},
		"B": {"ok", `name == "a"`, `name != ""`, "ok", "ok", "!B", "B && B", "B or B", "N < N", "N >= N", "N == N", "N != N"},
	}[kind]
	if depth == 0 {
		forms = forms[:5]
	}
	var text strings.Builder
	for _, r := range rapid.SampledFrom(forms).Draw(t, kind) {
		if r == 'N' || r == 'B' {
			text.WriteString("(" + draw(t, string(r), depth-1) + ")")
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

func TestVectorsAgreeWithTheInterpreter(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	f := awkward()
	rapid.Check(t, func(t *rapid.T) {
		text := draw(t, rapid.SampledFrom([]string{"N", "B"}).Draw(t, "kind"), 3)
		e, err := f.compile(text)
		if err != nil {
			t.Fatal(text, err)
		}
		got, failure := e.evaluate(f.Len())
		e.vector = nil
		if want, wanted := e.evaluate(f.Len()); !reflect.DeepEqual(got, want) || fmt.Sprint(failure) != fmt.Sprint(wanted) {
			t.Fatalf("%s: got %v, %v; want %v, %v", text, got, failure, want, wanted)
		}
	})
	for _, text := range []string{`x > -1 && name == "a"`, "2 * n + 1", "sqrt(abs(x)) / n"} {
		if e, _ := f.compile(text); e.vector == nil {
			t.Errorf("%s is left to the interpreter", text)
		}
	}
}

func TestWholeNumbersNeverWrap(t *testing.T) {
	f := awkward()
	for _, text := range []string{"n * n", "n + 9223372036854775807", "ok == nil ? 0 : 4294967296 * 4294967296"} {
		if _, err := f.Evaluate(text); err == nil || !strings.Contains(err.Error(), "64 bits") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if c, err := f.Evaluate("n * 1000 - 1"); err != nil || c.Ints[18] != (1<<53+1)*1000-1 {
		t.Errorf("got %v, %v", c, err)
	}
}
