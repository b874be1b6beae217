package datasets

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/stages/internal/sheet"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// fixture returns a file that testdata/make_files.py wrote.
func fixture(t testing.TB, name string) string {
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// summary reads a fixture, and writes its features, inputs, classes, targets and ids, or its error.
func summary(t *testing.T, name string, roles Roles) string {
	job := newJob(t)
	d, _, err := roles.Read(job, &Content{name, []byte(fixture(t, name))}, nil)
	if err != nil {
		return err.Error()
	}
	opened, _ := d.Open(job)
	x := data.Matrix[float64](nil, opened.Train, 1)
	return fmt.Sprint(opened.Features, x.Data, d.Classes, d.Train.Targets, d.Inputs.IDs, opened.Train.Inputs.Shape())
}

func TestArraysAndLists(t *testing.T) {
	const images = "[0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17]"
	const rows = "[image[0] image[1] image[2] image[3] image[4] image[5]] " + images + " [ash elm élm] [1 0 2] "
	for _, c := range []struct {
		file  string
		roles Roles
		want  string
	}{
		{"rows.npz", Roles{Label: "kind", ID: "a", Shape: []int{1, 2, 3}}, rows + "[1 -2 3] {1 2 3}"},
		{"rows.parquet", Roles{Label: "kind", Ignore: []string{"a"}}, rows + "[] {0 0 0}"},
		{"rows.parquet", Roles{Label: "kind", Ignore: []string{"a"}, ID: "run"}, rows + "[30 10 20]"},
		{"rows.parquet", Roles{Target: "a", Features: []string{"run"}}, "[run] [30 10 20] [] [1 -2 3]"},
		{"rows.parquet", Roles{Label: "kind", Shape: []int{1, 2, 3}}, "it has 6 values, and a row of rows.parquet has 7"},
		{"rows.npz", Roles{Target: "image"}, "its cells are lists"},
		{"types.npz", Roles{Target: "column", Features: []string{"fortran"}, ID: "name"}, images + " [] [7 8 9] [x yy ]"},
		{"types.npz", Roles{Label: "flag", Features: []string{"half", "byte"}}, "[0.5 255 1 0 -2 1] [false true] [1 0 1]"},
		{
			"types.npz", Roles{Label: "flag", Features: []string{"half"}, ID: "hash"},
			"[9223372036854775809 9223372036854775810 3]",
		},
		{"types.npz", Roles{Label: "flag", Features: []string{"short"}}, `"short" has 2 rows, and "flag" has 3`},
		{"types.npz", Roles{Label: "flag", Features: []string{"scalar"}}, "one value, not a column"},
		{"types.npz", Roles{Label: "flag", Features: []string{"objects"}}, "it holds objects"},
		{"types.parquet", Roles{Target: "a", Features: []string{"gappy"}, Missing: "mean"}, "[2 4 1 4 3 4]"},
		{"types.parquet", Roles{Target: "a", Features: []string{"gappy"}}, `row 1, column "gappy": the cell is empty`},
		{"types.parquet", Roles{Target: "a", Features: []string{"ragged"}}, `"ragged": the list in row 3 has 1 values`},
		{"types.parquet", Roles{Target: "a", Features: []string{"tags"}}, "a list of text in each cell: name it in ignore"},
		{"types.parquet", Roles{Target: "a", Features: []string{"pair"}}, "a map or a structure"},
		{
			"types.parquet", Roles{Target: "a", Features: []string{"moment"}},
			`column "moment": "2024-02-29 23:59:01.25" is not`,
		},
		{"types.parquet", Roles{Target: "a", Features: []string{"nothing"}, Missing: "mean"}, "no training row has a value"},
	} {
		if got := summary(t, c.file, c.roles); !strings.Contains(got, c.want) {
			t.Errorf("%s, %+v:\ngot  %s\nwant %s", c.file, c.roles, got, c.want)
		}
	}
}

func TestParquetReadsAsDuckDBReadsIt(t *testing.T) {
	roles := Roles{ID: "hash", Ignore: []string{"gappy", "ragged", "tags", "pair"}}
	table, err := roles.Rows(newJob(t), &Content{"types", []byte(fixture(t, "types.parquet"))}, sheet.Hints{})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := table.WriteCSV(&got); err != nil || got.String() != fixture(t, "types.csv") {
		t.Errorf("got\n%s%v", &got, err)
	}
}

func TestCutOffFilesAreRefused(t *testing.T) {
	for _, name := range []string{"rows.npz", "rows.parquet"} {
		content := fixture(t, name)
		for length := 4; length < len(content); length += 7 {
			_, _, err := (&Roles{Label: "kind"}).Read(newJob(t), &Content{name, []byte(content[:length])}, nil)
			wantError(t, err, "cut-off")
		}
	}
}
