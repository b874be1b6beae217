package runner

import (
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/report"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// The files that every run writes.
const (
	JobsFile   = "jobs.parquet"
	ReportFile = "report.html"
)

// The entries of a table's footer that hold the resolved spec, the program's version, and what a bound's numbers claim.
const (
	SpecEntry     = "boundlab.spec"
	VersionEntry  = "boundlab.version"
	StandingEntry = "boundlab.standing"
)

func (r *run) fileNames() []string {
	names := []string{JobsFile, ReportFile}
	for _, s := range r.stages {
		names = append(names, s.Files()...)
	}
	return names
}

// write replaces the folder's results with this run's.
func (r *run) write(result *Result, folder results.Folder) error {
	footer := map[string]string{SpecEntry: r.experiment.Resolved, VersionEntry: Version(), "boundlab.format": "1"}
	writeJobs := func(w io.Writer) error { return result.jobsTable().WriteParquet(w, footer) }
	files := []results.File{{Name: JobsFile, Write: writeJobs}}
	for _, s := range result.Stages {
		own := maps.Clone(footer)
		if standing := s.Stage.Kind.Standing; standing != "" {
			own[StandingEntry] = string(standing)
		}
		for _, table := range s.Tables {
			digest := func() registry.Digest { return r.tableDigest(table) }
			files = append(files, tableFile(s.Stage.Name, table.Stream(), digest, own))
		}
		for _, table := range s.further {
			files = append(files, tableFile(s.Stage.Name, table.Stream, table.digest, own))
		}
		for extension, content := range s.Files {
			write := results.Bytes(func() ([]byte, error) { return content, nil })
			files = append(files, results.File{Name: s.Stage.Name + "." + extension, Write: write})
		}
		for _, file := range r.stages[s.Stage].saved {
			files = append(files, results.File{
				Name:   file.path,
				Write:  results.Bytes(func() ([]byte, error) { return r.content(file) }),
				Recipe: func() string { return string(file.digest) },
			})
		}
	}
	return folder.Write(append(files, reportFile(result.report(folder), files)), r.inputs())
}

// reportFile is made again only if the page's own parts have changed, or one of the tables among the other files.
func reportFile(page report.Report, others []results.File) results.File {
	recipe := func() string {
		recipes := []string{page.Recipe()}
		for _, file := range others {
			if file.Recipe != nil {
				recipes = append(recipes, file.Recipe())
			}
		}
		return strings.Join(recipes, "\n")
	}
	return results.File{Name: ReportFile, Write: page.WriteHTML, Recipe: recipe}
}

func tableFile(
	stage string, table results.Stream, digest func() registry.Digest, footer map[string]string,
) results.File {
	return results.File{
		Name:   results.FileName(stage, table.Head.Name),
		Write:  func(w io.Writer) error { return table.WriteParquet(w, footer) },
		Recipe: func() string { return fmt.Sprintf("%s %s %q", digest(), cache.Code(), footer) },
	}
}

func (r *Result) report(folder results.Folder) report.Report {
	e := r.Experiment
	page := report.Report{
		Name: e.Name, Description: e.Description, Version: Version(), Folder: folder.Path,
		Spec: e.Text, Overrides: e.Overrides, Jobs: r.Jobs,
	}
	for _, o := range r.Failures() {
		failure := report.Failure{Job: o.Job.String(), Status: string(o.Status), Cause: o.Err.Error()}
		page.Failures = append(page.Failures, failure)
	}
	for _, s := range r.Stages {
		kind := s.Stage.Kind
		page.Stages = append(page.Stages, report.Stage{
			Name: s.Stage.Name, Section: string(kind.Section), Kind: kind.Name,
			Summary: kind.Summary(), Assumes: kind.Caution(),
			Standing: string(kind.Standing), Claim: kind.Standing.Claim(),
			Tables: s.Tables, Further: s.Further(), Files: s.Files,
		})
	}
	return page
}
