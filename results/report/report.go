// Package report writes a run's results as one HTML page that needs no network.
//
// Start at report.html. The page opens on what was found (finding.go) and the plots, and then lists the tables
// (listing.go). tables.js sorts and filters the long ones.
package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"maps"
	"slices"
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
	// Standing is one word for what a bound's numbers claim, and Claim says it in full. Other stages have neither.
	Standing, Claim string
	Tables          []*results.Table
	Further         []results.Stream
	Files           map[string][]byte // by extension
}

var (
	//go:embed report.html
	source string
	//go:embed report.css
	style template.CSS
	//go:embed tables.js
	script template.JS
)

// A page is a report as the template reads it.
type page struct {
	Report
	Findings        []finding
	Plots           []plot
	Results, Inputs []listing
	Style           template.CSS
	Script          template.JS
}

// WriteHTML renders the page.
func (r Report) WriteHTML(w io.Writer) error {
	layout, err := template.New("").Parse(source)
	if err != nil {
		return err
	}
	p := page{Report: r, Plots: r.plots(), Style: style, Script: script}
	if p.Findings, err = r.findings(); err != nil {
		return err
	}
	if p.Results, err = r.listings("bounds", "analyses", "solvers"); err != nil {
		return err
	}
	if p.Inputs, err = r.listings("datasets", "models"); err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	if err := layout.Execute(buffered, p); err != nil {
		return err
	}
	return buffered.Flush()
}

// ScriptHash lets the page's policy allow its own script and no other, whatever users' text may hold.
func (p page) ScriptHash() string {
	sum := sha256.Sum256([]byte(p.Script))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// maxFailures is how many the page lists. The table of jobs has them all.
const maxFailures = 40

// FirstFailures returns the failures that the page lists, causes before consequences.
func (p page) FirstFailures() []Failure {
	byStatus := func(a, b Failure) int { return strings.Compare(a.Status, b.Status) }
	sorted := slices.SortedStableFunc(slices.Values(p.Failures), byStatus)
	return sorted[:min(len(sorted), maxFailures)]
}

// A plot is embedded as an image, in which nothing can run.
type plot struct {
	Name, Format string
	Source       template.URL
	Extensions   []string // of its files
}

// maxSVG is the size in bytes above which the page shows a plot's PNG, which a browser then draws much sooner.
const maxSVG = 1 << 20

func (r Report) plots() (plots []plot) {
	for _, s := range r.Stages {
		if s.Files["svg"] == nil {
			continue
		}
		format, mediaType := "svg", "image/svg+xml"
		if len(s.Files["svg"]) > maxSVG && s.Files["png"] != nil {
			format, mediaType = "png", "image/png"
		}
		address := "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(s.Files[format])
		plots = append(plots, plot{s.Name, format, template.URL(address), slices.Sorted(maps.Keys(s.Files))})
	}
	return plots
}
