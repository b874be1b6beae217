package results_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/parquetfile"
)

type row struct {
	T     float64  `column:"t,key"`
	Seed  int      `column:"seed,key"`
	Loss  *float64 `column:"loss"`
	Name  string   `column:"name"`
	Fine  bool     `column:"fine"`
	Noisy float64  `column:"noisy" noise:"0.1"`
}

func sample() *results.Table {
	third := 0.1
	return results.Rows("", []row{
		{3 * third, 0, new(0.0), "", false, 0.01},
		{1, -7, nil, "=1+é", true, 0.02},
		{2, 1, new(math.NaN()), "-5", true, 0},
		{3, 1, new(8.0), "x", true, 0},
	})
}

func csvOf(t *results.Table) string {
	var text strings.Builder
	_ = t.WriteCSV(&text)
	return text.String()
}

func TestZeroAndNullSurvive(t *testing.T) {
	const want = "t,seed,loss,name,fine,noisy\n0.3,0,0,,false,0.01\n1,-7,,'=1+é,true,0.02\n2,1,,-5,true,0\n3,1,8,x,true,0\n"
	for _, table := range []*results.Table{sample(), sample().Take(nil)} {
		content, err := table.Parquet(map[string]string{"spec": "{}"})
		read, footer, unread := parquetfile.Decode(content)
		if err != nil || unread != nil || footer["spec"] != "{}" {
			t.Fatal(err, unread, footer)
		}
		if table.Len() > 0 && (csvOf(read) != want || !reflect.DeepEqual(read.Columns[3].Null, table.Columns[3].Null)) {
			t.Errorf("got\n%s", csvOf(read))
		}
		if got := csvOf(read); got != csvOf(table) {
			t.Errorf("got\n%s", got)
		}
	}
}

func lockOf(table *results.Table) *results.Lock {
	lock, _ := results.NewLock(
		"v0",
		map[string]string{"solvers.a.time": "1"},
		map[string]string{"a.csv": "abc"},
		map[string]results.Stream{"a.parquet": table.Stream()},
	)
	return lock
}

// The lock and the table in testdata are of format 1. Every later version must open them as they are.
func TestFormatOne(t *testing.T) {
	content, _ := os.ReadFile("testdata/format1.lock")
	locked, err := results.DecodeLock(content)
	table, _, unread := parquetfile.Read(results.Folder{Path: "testdata"}, "format1.parquet")
	if err != nil || unread != nil {
		t.Fatal(err, unread)
	}
	differences := locked.Differences(lockOf(sample()), 1e-7)
	if differences != nil || csvOf(table) != csvOf(sample()) {
		t.Errorf("got %q and\n%s", differences, csvOf(table))
	}
}

func TestLockDifferences(t *testing.T) {
	for want, edit := range map[string]func(*results.Table){
		"":                 func(t *results.Table) { t.Column("loss").Floats[3] *= 1.0005; t.Column("noisy").Floats[0] = 0.05 },
		"loss: its max":    func(t *results.Table) { t.Column("loss").Floats[3] *= 1.002 },
		"weighted mean":    func(t *results.Table) { f := t.Column("loss").Floats; f[0], f[3] = f[3], f[0] },
		"(nulls 1":         func(t *results.Table) { t.Column("loss").Null[1] = false },
		"name: it was":     func(t *results.Table) { t.Column("name").Texts[3] = "y" },
		"4 rows and has 1": func(t *results.Table) { *t = *t.Take([]int{0}) },
	} {
		table := sample()
		edit(table)
		got := strings.Join(lockOf(sample()).Differences(lockOf(table), 1e-3), "\n")
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func lockOfNumbers(values ...float64) *results.Lock {
	table := results.NewTable("", results.Field{Name: "v", Type: results.Float})
	for _, x := range values {
		table.AppendRow(x)
	}
	return lockOf(table)
}

func TestALockSeesSmallRowsBesideALargeOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, large := range []float64{1e3, 1e10, -1e30, math.Inf(1)} {
		for _, rows := range []int{2, 10, 40} {
			values := []float64{large}
			for range rows - 1 {
				values = append(values, 0.01+rng.Float64())
			}
			locked, _ := results.DecodeLock(lockOfNumbers(values...).Encode())
			changed := slices.Clone(values)
			changed[1+rng.IntN(rows-1)] *= 2
			if locked.Differences(lockOfNumbers(changed...), 1e-3) == nil {
				t.Errorf("one of %d rows doubled beside %g, unnoticed", rows, large)
			}
			if differences := locked.Differences(lockOfNumbers(values...), 1e-7); differences != nil {
				t.Error(differences)
			}
		}
	}
}

func TestALockAllowsRounding(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for name, row := range map[string]func(i int) (value, rounding float64){
		"differences":          func(int) (float64, float64) { return rng.NormFloat64(), 1e-6 },
		"a loss that vanishes": func(i int) (float64, float64) { return math.Exp(-float64(i)), 3e-8 },
		"zeros among large":    func(i int) (float64, float64) { return 1e5 * float64(i%8), 0.01 },
		"any size":             func(i int) (float64, float64) { return math.Pow10(i), 3e-4 * math.Pow10(i) },
	} {
		var one, other []float64
		for i := range 40 {
			value, rounding := row(i)
			one = append(one, value+rounding*(2*rng.Float64()-1))
			other = append(other, value+rounding*(2*rng.Float64()-1))
		}
		if differences := lockOfNumbers(one...).Differences(lockOfNumbers(other...), 1e-3); differences != nil {
			t.Errorf("%s: %q", name, differences)
		}
	}
}

func FuzzParquet(f *testing.F) {
	content, _ := sample().Parquet(nil)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		if table, _, err := parquetfile.Decode(content); err == nil && strings.Count(csvOf(table), "\n") < table.Len() {
			t.Fatal("rows are missing")
		}
	})
}

func TestGroupsAndMatches(t *testing.T) {
	ours := results.NewTable("", results.Field{Type: results.Int}, results.Field{Type: results.Text})
	theirs := results.NewTable("", results.Field{Type: results.Float}, results.Field{Type: results.Text})
	for _, row := range [][]any{{1 << 40, "a"}, {0, ""}, {nil, ""}, {0, nil}, {1 << 40, "a"}, {-1, "b"}, {0, ""}} {
		ours.AppendRow(row...)
	}
	for _, row := range [][]any{{0.5, ""}, {-1.0, "b"}, {math.Copysign(0, -1), ""}, {nil, ""}, {0.0, ""}, {0x1p40, "b"}} {
		theirs.AppendRow(row...)
	}
	matches, found := results.Matches(ours.Columns, ours.Len(), theirs.Columns, theirs.Len()), [][]int(nil)
	for row := range ours.Len() {
		found = append(found, matches(row))
	}
	got := fmt.Sprint(results.Groups(ours.Columns, ours.Len()), found)
	if got != "[[0 4] [1 6] [2] [3] [5]] [[] [2 4] [3] [] [] [1] [2 4]]" {
		t.Errorf("got %s", got)
	}
}
