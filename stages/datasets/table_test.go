package datasets

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

func newJob(t testing.TB) *registry.Job {
	return &registry.Job{
		Context: t.Context(), Log: hclog.NewNullLogger(), Downloads: t.TempDir(), For: linalg.Parallel(nil).For,
		Reserve: func(int64, string) error { return nil }, Progress: func(float64) {},
	}
}

func file(t testing.TB, content string) *registry.File {
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	part, err := registry.Measure(path)
	if err != nil {
		t.Fatal(err)
	}
	return &registry.File{Path: path, Parts: []registry.Part{part}}
}

func labelled(t *testing.T, train, test string) (*dataset.Dataset, error) {
	p := &tableParams{Path: file(t, train), Roles: Roles{Label: "kind"}}
	if test != "" {
		p.Test = file(t, test)
	}
	d, _, err := readTable(newJob(t), p)
	return d, err
}

const clean = "a,b,kind\n1.5,-2,elm\n0.25,1e3,ash\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	table := results.NewTable("", results.Field{Name: "a", Type: results.Float}, results.Field{Name: "b", Type: results.Int},
		results.Field{Name: "kind", Type: results.Text}, results.Field{Name: "__index_level_0__", Type: results.Int})
	table.AppendRow(1.5, -2, "elm", 7)
	table.AppendRow(0.25, 1000, "ash", 9)
	parquet, _ := table.Parquet(nil)
	for name, content := range map[string]string{
		"clean":          clean,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16 tabs":    utf16,
		"decimal commas": "sep=;\na;b;kind\n1,5;-2;elm\n0,25;1000;ash\n",
		"quotes":         "\"a\",\"b\",\"kind\"\n\"1.5\",\"-2\",\"elm\"\n\"0.25\",\"1e3\",\"ash\"",
		"spaces":         " a , b , KIND \n 1.5 , -2 , elm \n 0.25 , 1e3 , ash \n",
		"empty rows":     "\n,,\na,b,kind\n\n1.5,-2,elm\n,,\n0.25,1e3,ash\n\n,,\n",
		"title":          "Trees, by size,\nMeasured in May\n\n" + clean,
		"pandas index":   ",a,b,kind\n0,1.5,-2,elm\n1,0.25,1e3,ash\n",
		"pandas twice":   ",Unnamed: 0,a,b,kind\n0,0,1.5,-2,elm\n1,1,0.25,1e3,ash\n",
		"R row names":    "\"a\"\t\"b\"\t\"kind\"\n\"1\"\t1.5\t-2\t\"elm\"\n\"2\"\t0.25\t1000\t\"ash\"\n",
		"empty columns":  "a,b,kind,,\n1.5,-2,elm,,\n0.25,1e3,ash,,\n",
		"Parquet":        string(parquet),
	} {
		d, err := labelled(t, content, "")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := fmt.Sprint(d.Features, d.Inputs.Numbers, d.Classes, d.Train.Targets); got != "[a b] [1.5 -2 0.25 1000] [ash elm] [1 0]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestBadFilesNameThePlace(t *testing.T) {
	for content, message := range map[string]string{
		"a,b,kind\n1,2,x\n3,,y\n":             `rows.csv, row 3, column "b": the cell is empty`,
		"Title\n\na,b,kind\n1,NaN,x\n3,4,y\n": `row 4, column "b": "NaN" is not a finite number`,
		"a,b,kind\n1,2,x\n3,four,y\n":         `row 3, column "b": "four"`,
		"a,b,kind\n1,2,x\n3,4,\n5,6,y\n":      `row 3, column "kind": the label is missing`,
		"a,b,kind\n1,2,x\n1,5,2,y\n3,4,x\n":   "row 3: it has 4 cells",
		"a;b;kind\n1,5;2.25;x\n":              "use one decimal mark",
		"a\tb\tkind\n1,234\t2\tx\n":           "a mark for thousands",
		"a,b,kind\n1,2,ash\n3,4,Ash\n":        "one class or two",
		"a,kind\n1,x\n2,\"y\n3,x\n":           "row 3: a quote opens here",
		"a,a,kind\n1,2,x\n":                   `two columns are named "a"`,
		"a,b,knd\n1,2,x\n":                    `did you mean "knd"`,
		"a,b,kind\n":                          "no rows",
		"":                                    "empty",
		"a,b,kind\n1,2,caf\xe9\n":             "not UTF-8",
		"PK\x03\x04":                          "save it as CSV",
		"PAR1 cut off":                        "rows.csv: ",
	} {
		if _, err := labelled(t, content, ""); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%q: got %v, want %q", content, err, message)
		}
	}
}

func TestRowsWithoutRoles(t *testing.T) {
	for content, want := range map[string]string{
		"a,y\n1,inf\n2,NA\n":                    "a BIGINT 1, y DOUBLE +Inf, ",
		"\"a\",\"y\"\n\"1\",0.5,x\n\"2\",1,z\n": "a DOUBLE 0.5, y VARCHAR x, ",
		"a,y\n1,2\n3\n":                         "it has 1 cells",
	} {
		job, got := newJob(t), ""
		if _, err := Table.Run(job, &tableParams{Path: file(t, content)}); err != nil {
			got = err.Error()
		}
		for _, c := range job.Table("").Columns {
			if c.Len() > 0 {
				got += fmt.Sprintf("%s %s %s, ", c.Name, c.Type, c.String(0))
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s", content, got)
		}
	}
}

func TestTestFilesMatchByName(t *testing.T) {
	d, err := labelled(t, "a,b,kind\n1,2,10\n3,4,9\n", "kind,extra,B,a\n10.0,x,6,5\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(d.Inputs.Numbers, d.Classes, d.Test); got != "[1 2 3 4 5 6] [9 10] {[2] [1]}" {
		t.Errorf("got %s", got)
	}
	if _, err := labelled(t, clean, "a,b,kind\n1,2,oak\n"); err == nil || !strings.Contains(err.Error(), `no training row has the class "oak"`) {
		t.Errorf("got %v", err)
	}
}

func TestSetsConformToTheRunsData(t *testing.T) {
	open := func(content string) *dataset.Data {
		d, err := labelled(t, content, "")
		if err != nil {
			t.Fatal(err)
		}
		job := &registry.Job{Value: func(registry.Digest) (any, error) { return d, nil }}
		opened, _ := dataset.Open(job, registry.Input[*dataset.Dataset]{})
		return opened
	}
	set, err := open(clean).Conform(open("b,kind,a\n2,elm,1\n4,elm,3\n"))
	if got := fmt.Sprint(set.Inputs.Numbers, set.Targets, set.Classes, err); got != "[1 2 3 4] [1 1] 2 <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestLargeFilesAreCutBetweenRows(t *testing.T) {
	var content bytes.Buffer
	var want []float64
	for content.WriteString("a,kind\n"); content.Len() < 3*chunkBytes; {
		fmt.Fprintf(&content, "%d,\"two\nlines\"\n", len(want))
		want = append(want, float64(len(want)))
	}
	if d, err := labelled(t, content.String(), ""); err != nil || !slices.Equal(d.Inputs.Numbers, want) {
		t.Errorf("the rows differ: %v", err)
	}
	if _, err := labelled(t, content.String()+"x,y\n", ""); err == nil || !strings.Contains(err.Error(), fmt.Sprint("row ", 2*len(want)+2)) {
		t.Errorf("got %v", err)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add([]byte(clean))
	table := results.NewTable("", results.Field{Name: "a", Type: results.Float}, results.Field{Name: "kind", Type: results.Int})
	table.AppendRow(1.5, 2)
	parquet, _ := table.Parquet(nil)
	f.Add(parquet)
	f.Add([]byte("Title\n;a;kind\n0;1,5;\"x\"\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, hint := range []string{"", "kind"} {
			s, err := openSheet(newJob(t), "rows", content, hint)
			if err != nil {
				return
			}
			if read, err := s.read([][]int{data.Range(0, used(s.columns()))}, nil); err == nil && len(read.numbers[0]) != len(read.lines)*used(s.columns()) {
				t.Fatal("the matrix has holes")
			}
			if table, err := s.table(); err == nil && slices.ContainsFunc(table.Columns, func(c *results.Column) bool { return c.Len() != table.Len() }) {
				t.Fatal("the columns differ in length")
			}
		}
	})
}
