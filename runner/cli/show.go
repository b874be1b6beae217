package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/parquetfile"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

func (p Program) showCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "show SPEC [STAGE[.TABLE]]",
		Short: "Print a table of the last run, or list its tables",
		Example: examples(
			"show lpk-mnist.yaml",
			"show lpk-mnist.yaml lpk --partial",
			"show lpk-mnist.yaml machine.influence --csv > influence.csv",
			"show lpk-mnist.yaml lpk --format latex --columns t,gap,gap_bound > bound.tex",
		),
	}
	var options runner.Options
	outFlag(c, &options.Out)
	partial := c.Flags().Bool("partial", false, "print the rows of the jobs that have finished so far, from the cache")
	cacheFlag(c, &options.Cache)
	var output formatFlags
	output.declare(c)
	return p.withSpec(c, 1, func(e *spec.Experiment, args []string) error {
		if err := output.settle(c, len(args) > 0); err != nil {
			return err
		}
		list, read := listWritten, readWritten
		if *partial {
			list, read = listFinished, readFinished
		}
		if len(args) == 0 {
			return list(c, e, options)
		}
		name := args[0]
		if names := tableNames(e); !slices.Contains(names, name) {
			return fmt.Errorf("%s has no table %q: %s", e.Path, name, registry.Suggest(name, names))
		}
		table, standing, err := read(c, e, options, name)
		if err != nil {
			return err
		}
		if standing != "" && output.format != "csv" {
			c.PrintErrf("%s is %s.\n", name, standing.Claim())
		}
		return output.print(c, table)
	})
}

// readWritten returns a table of the output folder, and says if it is out of date.
func readWritten(
	c *cobra.Command, e *spec.Experiment, options runner.Options, name string,
) (*results.Table, registry.Standing, error) {
	table, footer, err := parquetfile.Read(options.Folder(e), results.FileName(name, ""))
	if err != nil {
		return nil, "", notRun(e, err)
	}
	if name != "jobs" {
		stage, _, _ := strings.Cut(name, ".")
		options.Only = []string{stage}
	}
	noteOrigin(c, e, options)
	if footer[runner.SpecEntry] != e.Resolved {
		c.PrintErrln("Note: this table was made with other settings than the spec now has.")
	}
	return table, registry.Standing(footer[runner.StandingEntry]), nil
}

// noteOrigin warns of results that are another spec's, or that were made from other files than there are now.
func noteOrigin(c *cobra.Command, e *spec.Experiment, options runner.Options) {
	folder := options.Folder(e)
	if manifest, err := folder.Manifest(); err == nil && folder.Owns(manifest) != nil {
		c.PrintErrf("Note: %v.\n", folder.Owns(manifest))
		return
	}
	changed, err := runner.ChangedInputs(c.Context(), e, options)
	if err != nil {
		c.PrintErrln("Note: the inputs could not be compared with those of the last run:", err)
	} else if len(changed) > 0 {
		c.PrintErrf("Note: these inputs have changed since the last run, which `boundlab run %s` repeats:\n", e.Path)
		printSome(c.ErrOrStderr(), "  ", changed)
	}
}

func tableNames(e *spec.Experiment) (names []string) {
	for _, stage := range e.Stages {
		for _, table := range stage.Tables {
			names = append(names, tableName(stage, table))
		}
	}
	return append(names, "jobs")
}

// tableName is STAGE or STAGE.TABLE.
func tableName(stage *spec.Stage, table *results.Table) string {
	return strings.TrimSuffix(stage.Name+"."+table.Name, ".")
}

func listWritten(c *cobra.Command, e *spec.Experiment, options runner.Options) error {
	noteOrigin(c, e, options)
	folder := options.Folder(e)
	if _, _, err := parquetfile.Read(folder, runner.JobsFile); err != nil {
		return notRun(e, err)
	}
	w := tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, name := range tableNames(e) {
		if table, _, err := parquetfile.Read(folder, results.FileName(name, "")); err == nil {
			fmt.Fprintf(w, "%s\t%s\t%s\n", name, plural(table.Len(), "row"), strings.Join(table.Names(), ", "))
		} else {
			fmt.Fprintf(w, "%s\tmissing\t%v\n", name, err)
		}
	}
	return failed(w.Flush())
}

func notRun(e *spec.Experiment, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: `boundlab run %s` makes it, and --partial shows a run that has not ended", err, e.Path)
	}
	return failed(err)
}
