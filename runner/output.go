package runner

import (
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/report"
)

// The files that every run writes.
const (
	JobsFile   = "jobs.parquet"
	ReportFile = "report.html"
)

// The entries of a table's footer that hold the resolved spec, and what a bound's numbers claim.
const (
	SpecEntry     = "boundlab.spec"
	StandingEntry = "boundlab.standing"
)

func (r *run) fileNames() []string {
	names := []string{JobsFile, ReportFile}
	for _, s := range r.stages {
		names = append(names, s.Files()...)
	}
	return names
}

// write encodes every file before it replaces any.
func (r *Result) write(folder results.Folder, prune bool) error {
	footer := map[string]string{SpecEntry: r.Experiment.Resolved, "boundlab.version": Version(), "boundlab.format": "1"}
	files := map[string][]byte{}
	for _, s := range r.Stages {
		for extension, content := range s.Files {
			files[s.Stage.Name+"."+extension] = content
		}
	}
	var lock sync.Mutex
	var encoders errgroup.Group
	add := func(name string, encode func() ([]byte, error)) {
		encoders.Go(func() error {
			content, err := encode()
			lock.Lock()
			defer lock.Unlock()
			files[name] = content
			return err
		})
	}
	add(ReportFile, r.report(folder).HTML)
	add(JobsFile, func() ([]byte, error) { return r.jobsTable().Parquet(footer) })
	for _, s := range r.Stages {
		own := maps.Clone(footer)
		if standing := s.Stage.Kind.Standing; standing != "" {
			own[StandingEntry] = string(standing)
		}
		for _, table := range s.Tables {
			add(results.FileName(s.Stage.Name, table.Name), func() ([]byte, error) { return table.Parquet(own) })
		}
	}
	if err := encoders.Wait(); err != nil {
		return err
	}
	return folder.Write(files, prune)
}

func (r *Result) report(folder results.Folder) report.Report {
	e := r.Experiment
	page := report.Report{
		Name: e.Name, Description: e.Description, Version: Version(), Folder: folder.Path,
		Spec: e.Text, Overrides: e.Overrides, Jobs: r.Jobs,
	}
	for _, o := range r.Outcomes {
		if o.Err != nil {
			page.Failures = append(page.Failures, report.Failure{Job: o.Job.String(), Status: string(o.Status), Cause: o.Err.Error()})
		}
	}
	for _, s := range r.Stages {
		kind := s.Stage.Kind
		page.Stages = append(page.Stages, report.Stage{
			Name: s.Stage.Name, Section: string(kind.Section), Kind: kind.Name, Summary: kind.Summary(), Assumes: kind.Caution(),
			Exceeded: s.Exceeded(), Tables: s.Tables, SVG: s.Files["svg"],
		})
	}
	return page
}
