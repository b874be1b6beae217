// Package report writes a run's results as one HTML page that needs no network.
package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// A Report is what the page shows.
type Report struct {
	Name, Description, Version, Folder, Spec string
	Overrides                                []string
	Jobs                                     int
	Failures                                 []Failure
	Stages                                   []Stage
}

// A Failure is a job without a result.
type Failure struct{ Job, Status, Cause string }

// A Stage is one stage's part of the page.
type Stage struct {
	Name, Section, Kind, Summary, Assumes string
	Exceeded                              int // rows whose gap is above its bound
	Tables                                []*results.Table
	Further                               []results.Stream // of which the page shows no rows
	SVG                                   []byte
}

// The page stays small however large the run is: the files hold the rest.
const (
	maxRows    = 40
	maxColumns = 40
)

//go:embed report.html
var source string

// HTML renders the page.
func (r Report) HTML() ([]byte, error) {
	page, err := template.New("").Parse(source)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, r)
	return html.Bytes(), err
}

// FirstFailures returns the failures that the page lists, causes before consequences.
func (r Report) FirstFailures() []Failure {
	sorted := slices.SortedStableFunc(slices.Values(r.Failures), func(a, b Failure) int { return strings.Compare(a.Status, b.Status) })
	return sorted[:min(len(sorted), maxRows)]
}

// Image embeds the plot as an image, in which nothing can run.
func (s Stage) Image() template.URL {
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(s.SVG))
}

// A Listing is a table as the page shows it.
type Listing struct {
	Stage          Stage
	Name           string
	Main           bool
	Columns        []*results.Column
	Rows           [][]string
	Total          int
	LastTimes      bool
	Pandas, DuckDB string
}

// Listings returns the tables of the given sections.
func (r Report) Listings(sections ...string) (listings []Listing) {
	for _, section := range sections {
		for _, s := range r.Stages {
			if s.Section != section {
				continue
			}
			for _, table := range s.Tables {
				listings = append(listings, r.list(s, table, table.Len()))
			}
			for _, stream := range s.Further {
				listings = append(listings, r.list(s, stream.Head, stream.Len))
			}
		}
	}
	return listings
}

func (r Report) list(s Stage, table *results.Table, rows int) Listing {
	file := results.FileName(s.Name, table.Name)
	path := filepath.ToSlash(filepath.Join(r.Folder, file))
	l := Listing{
		Stage: s, Name: strings.TrimSuffix(file, ".parquet"), Main: table.Name == "", Total: rows,
		Columns: table.Columns[:min(len(table.Columns), maxColumns)],
		Pandas:  "pandas.read_parquet(" + strconv.Quote(path) + ")",
		DuckDB:  "SELECT * FROM read_parquet('" + strings.ReplaceAll(path, "'", "''") + "');",
	}
	if !l.Main {
		return l
	}
	if table.Len() > maxRows/2 && table.Len() < 1e5 {
		table = table.Last()
		l.Columns, l.LastTimes = table.Columns[:len(l.Columns)], table.Len() < l.Total
	}
	for row := range min(table.Len(), maxRows) {
		cells := make([]string, len(l.Columns))
		for i, c := range l.Columns {
			cells[i] = c.Short(row)
		}
		l.Rows = append(l.Rows, cells)
	}
	return l
}
