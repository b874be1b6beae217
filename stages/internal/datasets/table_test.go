package datasets

import (
	"bytes"
	"compress/gzip"
	"errors"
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
	"github.com/boundlab/boundlab/stages/internal/sheet"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

func newJob(t testing.TB) *registry.Job {
	return &registry.Job{
		Context: t.Context(), Log: hclog.NewNullLogger(), Downloads: t.TempDir(), For: linalg.Parallel(nil).For,
		Reserve: func(int64, string) error { return nil }, Progress: func(float64) {},
	}
}

func wantError(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got the error %v, want one with %q", err, message)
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
	p := &tableParams{Path: file(t, train), Roles: Roles{Label: "kind", Missing: "error"}}
	if test != "" {
		p.Test = file(t, test)
	}
	d, _, err := readTable(newJob(t), p)
	return d, err
}

func compress(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

const clean = "a,b,kind\n1.5,-2,elm\n0.25,1e3,ash\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian,
		unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	table := results.NewTable("", results.Field{Name: "a", Type: results.Float}, results.Field{
		Name: "b", Type: results.Int,
	},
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
		"padded quotes":  "\"a\" , \"b\" ,\"kind\" \n \"1.5\" ,\" -2 \", \"elm\"\n0.25,1e3,\"ash\" \r\n",
		"aligned":        "   a     b  kind\n 1.5    -2   elm\n0.25\t1000 \"ash\"  \n",
		"aligned under a title": "Values of kind by size, " +
			"in May\n# a b kind\n1.5 -2 elm\n# that was the first\n0.25 1000 ash\n",
		"hashed header":        "# The kind, as \"measured\n# a,b,kind\n1.5,-2,elm\n0.25,1e3,ash\n#end\n",
		"header of NumPy":      "# a,b,kind\n1.5 -2 elm\n0.25 1000 ash\n",
		"hashed twice":         "#a,b,kind\n#m,s,-\n" + clean,
		"long preamble":        strings.Repeat("# x; y\n", 200) + clean,
		"commented out":        clean + "# 9,9,oak\n",
		"Fortran":              "a,b,kind\n1.5D+00,-.2d1,elm\n25D-2,1.0D3,ash\n",
		"typeset minus":        "a;b;kind\n1,5;−2;elm\n2,5e−1;1000;ash\n",
		"units":                "a,b,kind\nm,[m/s],\n1.5,-2,elm\n0.25,1e3,ash\n",
		"title with the label": "Trees, kind\n" + clean,
		"gzip":                 compress(clean),
		"gzip in two members":  compress(clean[:20]) + compress(clean[20:]),
		"Parquet":              string(parquet),
	} {
		d, err := labelled(t, content, "")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := fmt.Sprint(d.Features, d.Inputs.Numbers, d.Classes,
			d.Train.Targets); got != "[a b] [1.5 -2 0.25 1000] [ash elm] [1 0]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestBadFilesNameThePlace(t *testing.T) {
	for content, message := range map[string]string{
		"a,b,kind\n1,2,x\n3,,y\n":             `rows.csv, row 3, column "b": the cell is empty`,
		"Title\n\na,b,kind\n1,NaN,x\n3,4,y\n": `row 4, column "b": the cell is empty or marked as missing`,
		"a,b,kind\n1,2,x\n3,four,y\n":         `row 3, column "b": "four"`,
		"a,b,kind\n1,2,x\n3,4,\n5,6,y\n":      `row 3, column "kind": the cell is empty`,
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
		"\xd0\xcf\x11\xe0":                    "save it as CSV",
		"a,kind\n0,1,x\n1,2,y\n":              "row 2: it has 3 cells, and the header has 2",
		"\"a\",\"kind\"\n\"0\",\"1\",\"x\"\n": "row 2: it has 3 cells",
		"a,kind,\n1,x,\n2,y,7\n":              "row 3: it has 3 cells",
		"a,,kind\n1,,x\n2,5,y\n":              "row 3: column 2 has a value",
		"a,kind\n1,x\n#2,y\n":                 "row 3: some rows start with #",
		"a,b,kind\nNA,m,x\n1,2,y\n":           `row 2, column "b": "m"`,
		"a,kind\n,x\n1,y\n":                   `row 2, column "a": the cell is empty`,
		"1.5,2,0\n2.5,3,1\n":                  "it has no header",
		"a,kind\n1,x\n1_0,y\n":                "name it in categorical, id or ignore",
		"a,kind\n1,x\n\"1,200\",y\n":          "marks for thousands",
		"a,kind\n1,x\ninf,y\n":                "leave the cell empty",
		"a,kind\n1,x\na,kind\n":               "the header is repeated",
		compress(clean)[:30]:                  "cannot expand it",
		"a,kind\n#DIV/0!,x\n1,x\n":            `row 2, column "a": "#DIV/0!"`,
		"a,kind\n1,x\n(2.5),y\n":              "write it like -1234.5",
		"a,kind\n1,x\n31.12.2024,y\n":         "name it in categorical",
		"\"a,kind\n1,x\n":                     "row 1: a quote opens here",
		"PARE....PARE":                        "encrypted",
		"\x93NUMPY":                           "savez",
		"PAR1 cut off":                        "rows.csv: ",
	} {
		if _, err := labelled(t, content, ""); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%q: got %v, want %q", content, err, message)
		}
	}
}

func TestASkippedRowOfUnitsIsLogged(t *testing.T) {
	var log strings.Builder
	job := newJob(t)
	job.Log = hclog.New(&hclog.LoggerOptions{Output: &log})
	_, err := Table.Run(job, &tableParams{Path: file(t, "a,y\nm,m/s\n1,2\n")})
	if err != nil || job.Table("").Len() != 1 || !strings.Contains(log.String(), "skipped a row of units") {
		t.Errorf("got %v, and the log %q", err, &log)
	}
}

func TestRowsWithoutRoles(t *testing.T) {
	for content, want := range map[string]string{
		"a,y\n1,inf\n2,NA\n":                    "a BIGINT 1, y DOUBLE +Inf, ",
		"\"a\",\"y\"\n\"1\",0.5,x\n\"2\",1,z\n": "a DOUBLE 0.5, y VARCHAR x, ",
		"id,tags\n1,a;b\n2,c;d\n":               "id BIGINT 1, tags VARCHAR a;b, ",
		"v;x\n1.10;1,5\nold;2,5\n":              "v VARCHAR 1.10, x DOUBLE 1.5, ",
		"name\nrun 1\nrun 2\n":                  "name VARCHAR run 1, ",
		"# made today\n# x y\n1 2.5\n":          "x BIGINT 1, y DOUBLE 2.5, ",
		"#,x\n1,2\n":                            "# BIGINT 1, x BIGINT 2, ",
		"colour,x\n#ff0000,1\n#00ff00,2\n":      "colour VARCHAR #ff0000, x BIGINT 1, ",
		"a,b\nash,elm\noak,1D2\n":               "a VARCHAR ash, b VARCHAR elm, ",
		"0,1\n5,6\n":                            "0 BIGINT 5, 1 BIGINT 6, ",
		"a,b\nx,y,z\np,q,r\n":                   "it has 3 cells",
		"a,b\nx,1,2\np,3,4\n":                   "it has 3 cells",
		"x\n1,5\n2,5\n":                         "it has no header",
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
	if _, err := labelled(t, clean, "a,b,kind\n1,2,oak\n"); err == nil ||
		!strings.Contains(err.Error(), `no training row has the class "oak"`) {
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
	for content.WriteString("a,kind\n"); content.Len() < 3<<20; {
		fmt.Fprintf(&content, "%d,\"two\nlines\"\n", len(want))
		want = append(want, float64(len(want)))
	}
	if d, err := labelled(t, content.String(), ""); err != nil || !slices.Equal(d.Inputs.Numbers, want) {
		t.Errorf("the rows differ: %v", err)
	}
	if _, err := labelled(t, content.String()+"x,y\n", ""); err == nil ||
		!strings.Contains(err.Error(), fmt.Sprint("row ", 2*len(want)+2)) {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	names := make([]string, sheet.MaxTableColumns+1)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	wide := "kind," + strings.Join(names, ",") + "\n" + strings.Repeat("1,", len(names)) + "1\n"
	_, err := Table.Run(newJob(t), &tableParams{Path: file(t, wide)})
	wantError(t, err, "may have 10000")
	if d, err := labelled(t, wide, wide); err != nil || d.Inputs.Width != len(names) {
		t.Errorf("with a label: %v", err)
	}
	_, err = labelled(t, clean+strings.Repeat("1,", 9<<20), "")
	wantError(t, err, "line 4 is over 16 MiB")
}

func TestAGzipPastTheLimitTakesNoMemory(t *testing.T) {
	job, reserved := newJob(t), int64(0)
	job.Reserve = func(bytes int64, _ string) error {
		reserved += bytes
		return nil
	}
	bomb := strings.Repeat(compress(strings.Repeat("0", 1<<22)), 513)
	_, err := Table.Run(job, &tableParams{Path: file(t, bomb)})
	wantError(t, err, "over 2 GiB")
	if reserved > 1<<24 {
		t.Errorf("it reserved %d bytes", reserved)
	}
}

// fuzzTable reads a file with each kind of role, within the memory of a small machine.
func fuzzTable(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	job := newJob(f)
	job.Reserve = func(bytes int64, _ string) error {
		if bytes > 1<<26 {
			return errors.New("too large")
		}
		return nil
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		job, file := *job, &Content{"rows", content}
		job.Context = t.Context()
		for _, roles := range []Roles{
			{Label: "kind", Missing: "drop"},
			{Target: "a", Categorical: []string{"kind"}, Missing: "mean", Normalize: "standard"},
		} {
			d, _, err := roles.Read(&job, file, file)
			if err == nil && (d.Inputs.Len() != 2*len(d.Train.Rows) || !slices.Equal(d.Train.Targets, d.Test.Targets)) {
				t.Fatal("the same file gave other rows")
			}
		}
		table, err := DefaultRoles.Rows(&job, file, sheet.Hints{})
		if err == nil && slices.ContainsFunc(table.Columns, func(c *results.Column) bool { return c.Len() != table.Len() }) {
			t.Fatal("the columns differ in length")
		}
	})
}

func FuzzCSV(f *testing.F) {
	fuzzTable(f, clean, compress(clean), "Title\n;a;kind\n0;1,5;\"x\"\n", "# a b kind\nm s -\n1D+0 −2 \"x y\"\n#c\n",
		"\"a\"\t\"kind\"\n\"1\"\tNA\t\"x\ny\"\n")
}

func FuzzNPZ(f *testing.F) { fuzzTable(f, fixture(f, "rows.npz")) }

func FuzzParquetRoles(f *testing.F) {
	fuzzTable(f, fixture(f, "rows.parquet"), fixture(f, "types.parquet"))
}
