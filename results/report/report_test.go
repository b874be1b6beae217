package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/results"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const markup = `</script><img src=x onerror="document.title='ran'">`

// sweep has 100 runs of two checkpoints. At the last, the gap of run 7 is above its bound, and run 8 has none.
// The bounds differ only in digits that the page does not show.
func sweep() *results.Table {
	table := results.NewTable("",
		results.Field{Name: "run", Type: results.Int, Key: true},
		results.Field{Name: "t", Type: results.Float, Key: true},
		results.Field{Name: "gap", Type: results.Float},
		results.Field{Name: "gap_bound", Type: results.Float},
		results.Field{Name: "note", Type: results.Text},
	)
	for run := range 100 {
		gap, note := float64(run)/1000, fmt.Sprint("net ", run)
		switch run {
		case 7:
			gap = math.Inf(1)
		case 8:
			gap, note = math.NaN(), markup
		}
		table.AppendRow(run, 1.0, 0.0, 0.5, note)
		table.AppendRow(run, 2.0, gap, 0.5+float64(run*37%100)*1e-9, note)
	}
	return table
}

func oneRow(names string, values ...any) []*results.Table {
	table := results.NewTable("")
	for name := range strings.FieldsSeq(names) {
		table.Add(results.Field{Name: name, Type: results.Float})
	}
	table.AppendRow(values...)
	return []*results.Table{table}
}

var example = Report{
	Name: strings.Repeat("unbroken_", 12), Description: markup, Spec: markup + strings.Repeat(" wide", 100),
	Failures: []Failure{{Job: "fit[" + markup + "]", Status: "failed", Cause: strings.Repeat("x", 300)}},
	Stages: []Stage{
		{Name: "swept", Section: "bounds", Standing: "estimate", Tables: []*results.Table{sweep()}},
		{Name: "certified", Section: "bounds", Standing: "guarantee",
			Tables: oneRow("error_bound test_error", 0.2, 0.1)},
		{Name: "unchecked", Section: "bounds", Standing: "estimate", Tables: oneRow("gap gap_bound", nil, 0.2)},
		{Name: "wide", Section: "plots", Files: map[string][]byte{
			"svg": []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="450pt" height="90pt"/>`),
		}},
	},
}

// words returns a page's text, with single spaces.
func words(page []byte) string {
	text := regexp.MustCompile(`(?s)<(script|style).*?</(script|style)>|<.*?>`).ReplaceAllString(string(page), " ")
	return strings.Join(strings.Fields(html.UnescapeString(text)), " ")
}

func render(r Report) []byte {
	var page bytes.Buffer
	must(0, r.WriteHTML(&page))
	return page.Bytes()
}

func TestThePageOpensOnWhatWasFound(t *testing.T) {
	opening, _, _ := strings.Cut(words(render(example)), "Results")
	for _, want := range []string{
		"Jobs without a result: 1.",
		"swept estimate ✗ It did not always hold. Rows whose gap is above its bound: 1. Within it: 198.",
		"gap 0 to +Inf gap_bound 0.5 Across 100 rows, at the last checkpoint.",
		"certified guarantee ✓ It held. The test error is within its bound.",
		"No row has a measurement to hold it against. gap_bound 0.2",
		"wide · svg",
	} {
		if !strings.Contains(opening, want) {
			t.Errorf("the page's opening lacks %q:\n%s", want, opening)
		}
	}
}

func TestThePageSaysWhatItLeavesOut(t *testing.T) {
	table := sweep()
	for cells, want := range map[int]string{
		1000: "[]",
		500:  "[The page has only the last checkpoint: 100 of its 200 rows.]",
		250:  "[The page has only the first 50 of its 200 rows, and sorts and filters only those.]",
	} {
		if got := fmt.Sprint(Report{}.list(Stage{}, table, table.Len(), cells).Notes); got != want {
			t.Errorf("with room for %d cells the notes are %s", cells, got)
		}
	}
}

func TestThePageStaysSmall(t *testing.T) {
	if testing.Short() {
		t.Skip("it lists many rows")
	}
	long := results.NewTable("", results.Field{Name: "x", Type: results.Float})
	for row := range 300_000 {
		long.AppendRow(math.Sin(float64(row)))
	}
	var r Report
	for range 50 {
		r.Stages = append(r.Stages, Stage{Section: "analyses", Tables: []*results.Table{long}})
	}
	if size := len(render(r)); size > 20<<20 {
		t.Errorf("the page has %d bytes", size)
	}
}

// The browser opens testdata/phone.html, which works the report in a frame as wide as a small phone.
func TestSortingAndFilteringOnAPhone(t *testing.T) {
	if _, absent := exec.LookPath("chromium"); absent != nil || testing.Short() {
		t.Skip("it needs chromium")
	}
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("testdata")))
	must(0, os.WriteFile(filepath.Join(dir, "report.html"), render(example), 0o666))
	browser := exec.CommandContext(t.Context(), "chromium", "--headless", "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+filepath.Join(dir, "profile"),
		"--allow-file-access-from-files", "--dump-dom", "file://"+filepath.Join(dir, "phone.html"))
	if os.Geteuid() == 0 {
		browser.Args = append(browser.Args, "--no-sandbox")
	}
	var seen map[string]string
	must(0, json.Unmarshal([]byte(words(must(browser.Output()))), &seen))
	for step, want := range map[string]string{
		"width":                  "the page fits, and the plot shows",
		"markup":                 "is text",
		"opening":                "0 1 2 | 12 of 100 rows, chosen from 200",
		"more":                   "0 1 2 | 100 of 100 rows, chosen from 200",
		"gap_bound up":           "0 73 46 | 12 of 100 rows, chosen from 200",
		"gap down":               "7 99 98 | 12 of 100 rows, chosen from 200",
		"gap unsorted":           "0 1 2 | 12 of 100 rows, chosen from 200",
		"gap up, run 7 to 9":     "9 7 8 | 3 of 3 rows, chosen from 200",
		"note down":              "99 98 97 | 12 of 100 rows, chosen from 200",
		"gap > 0.0975":           "7 98 99 | 3 of 3 rows, chosen from 200",
		"gap=NULL":               "8 | 1 of 1 rows, chosen from 200",
		`note = "net 42"`:        "42 | 1 of 1 rows, chosen from 200",
		"gap_bound = 0.5":        "0 1 2 | 12 of 100 rows, chosen from 200",
		"ONERROR":                "8 | 1 of 1 rows, chosen from 200",
		"gpa > 1":                "| There is no column gpa.",
		"gap > x":                "| gap holds numbers, and x is not one.",
		"all checkpoints, run=3": "3 3 | 2 of 2 rows, chosen from 200",
	} {
		if seen[step] != want {
			t.Errorf("%s: got %q, want %q", step, seen[step], want)
		}
	}
}
