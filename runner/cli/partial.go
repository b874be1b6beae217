package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// readFinished returns the rows of a table that the cache has so far, and says how many jobs gave them.
func readFinished(
	c *cobra.Command, e *spec.Experiment, options runner.Options, name string,
) (*results.Table, registry.Standing, error) {
	if name == "jobs" {
		return nil, "", fmt.Errorf("jobs is written when a run ends: `boundlab plan %s` says which are left", e.Path)
	}
	stageName, tableName, _ := strings.Cut(name, ".")
	stage, err := e.Stage(stageName)
	if err != nil {
		return nil, "", err
	}
	options.Only = []string{stageName}
	result, err := runner.Finished(c.Context(), e, options)
	if err != nil {
		return nil, "", failed(err)
	}
	table, err := result.Read(name)
	if err != nil {
		return nil, "", failed(err)
	}
	c.PrintErrf("%s: %s finished.\n", stageName, finishedJobs(result, stage))
	if table != nil {
		return table, stage.Kind.Standing, nil
	}
	var sources []string
	for _, need := range stage.Needs {
		sources = append(sources, need.Name)
	}
	c.PrintErrf("It waits for the whole of %s, which --partial can show.\n", strings.Join(sources, " and "))
	return stage.Table(tableName), stage.Kind.Standing, nil
}

// listFinished says how far each table has come.
func listFinished(c *cobra.Command, e *spec.Experiment, options runner.Options) error {
	result, err := runner.Finished(c.Context(), e, options)
	if err != nil {
		return failed(err)
	}
	streams := result.Streams()
	w := tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, stage := range e.Stages {
		for _, table := range stage.Tables {
			rows := streams[results.FileName(stage.Name, table.Name)].Len
			fmt.Fprintf(w, "%s\t%s\t%s\n", tableName(stage, table), plural(rows, "row"), finishedJobs(result, stage))
		}
	}
	return failed(w.Flush())
}

// finishedJobs is a count such as "3 of 10 jobs".
func finishedJobs(result *runner.Result, stage *spec.Stage) string {
	finished := 0
	for outcome := range result.Outcomes() {
		if outcome.Job.Stage == stage && outcome.Status == runner.Cached {
			finished++
		}
	}
	return fmt.Sprintf("%d of %s", finished, plural(stage.Jobs, "job"))
}
