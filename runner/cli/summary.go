package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// This file prints what a run gave.

func printJSON(w io.Writer, result *runner.Result, out string) error {
	exceeded := 0
	for _, s := range result.Stages {
		exceeded += s.Exceeded()
	}
	return json.NewEncoder(w).Encode(struct {
		runner.Counts
		Seconds  float64 `json:"seconds"`
		Out      string  `json:"out"`
		Fetched  int     `json:"fetched"`
		Exceeded int     `json:"gap_above_bound"`
	}{result.Counts, math.Round(1000*result.Seconds) / 1000, out, result.Fetched, exceeded})
}

// printedRows keeps a run's tables to about a screen.
const printedRows = 12

// printResult shows the tables that no other table is made from.
func printResult(w io.Writer, result *runner.Result, out string) error {
	for _, s := range result.Stages {
		if !hasRows(s) || isIntermediate(s.Stage, result) {
			continue
		}
		fmt.Fprintf(w, "%s (%s)\n", s.Stage.Name, s.Stage.Kind.Name)
		if err := s.Tables[0].Brief().Last().Print(w, printedRows); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	printStandings(w, result)
	fmt.Fprintf(w, "%s in %.2f s: %d ran, %d cached",
		plural(result.Jobs, "job"), result.Seconds, result.Ran, result.Cached)
	if result.Fetched > 0 {
		fmt.Fprintf(w, " (%d from the remote)", result.Fetched)
	}
	if result.Failed > 0 {
		fmt.Fprintf(w, ", %d failed, %d skipped", result.Failed, result.Skipped)
	}
	_, err := fmt.Fprintf(w, "\nTables: %s\nReport: %s\n",
		filepath.Join(out, "*.parquet"), filepath.Join(out, runner.ReportFile))
	return err
}

func hasRows(s runner.StageResult) bool { return len(s.Tables) > 0 && s.Tables[0].Len() > 0 }

// isIntermediate reports whether another table is made from a stage. Taking a solver's run does not count,
// since that leaves the solver's own table unread.
func isIntermediate(stage *spec.Stage, result *runner.Result) bool {
	return slices.ContainsFunc(result.Stages, func(other runner.StageResult) bool {
		if len(other.Tables) == 0 || !slices.Contains(other.Stage.Needs, stage) {
			return false
		}
		readsTables := len(other.Stage.Reads) > 0
		return readsTables || stage.Kind.Section != registry.Solvers
	})
}

// printStandings says what each bound's numbers claim, and how often the test rows contradict them.
func printStandings(w io.Writer, result *runner.Result) {
	for _, s := range result.Stages {
		if s.Stage.Kind.Standing == "" || !hasRows(s) {
			continue
		}
		fmt.Fprintf(w, "%s is %s.", s.Stage.Name, s.Stage.Kind.Standing.Claim())
		if rows := s.Exceeded(); rows > 0 {
			fmt.Fprintf(w, " The gap is above it in %s.", plural(rows, "row"))
		}
		fmt.Fprintln(w)
	}
}

func printFailures(w io.Writer, result *runner.Result) {
	var lines []string
	for _, status := range []runner.Status{runner.Failed, runner.Skipped} {
		for _, o := range result.Failures() {
			if o.Status == status {
				lines = append(lines, fmt.Sprintf("%s %s: %v", o.Job, status, o.Err))
			}
		}
	}
	printSome(w, "", lines)
}
