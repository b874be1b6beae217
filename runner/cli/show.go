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
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

func (p Program) showCommand() *cobra.Command {
	var options runner.Options
	c := &cobra.Command{
		Use:     "show SPEC [STAGE[.TABLE]]",
		Short:   "Print a table of the last run, or list its tables",
		Example: examples("show lpk-mnist.yaml", "show lpk-mnist.yaml lpk", "show lpk-mnist.yaml machine.influence --csv > influence.csv"),
	}
	outFlag(c, &options.Out)
	asCSV := c.Flags().Bool("csv", false, "write every row in full, as CSV")
	rows := c.Flags().Uint("rows", 100, "most rows to print, without --csv")
	return p.withSpec(c, 1, func(e *spec.Experiment, args []string) error {
		names := tableNames(e)
		if len(args) == 0 {
			noteOrigin(c, e, options)
			return listTables(c, e, options.Folder(e), names)
		}
		if !slices.Contains(names, args[0]) {
			return fmt.Errorf("%s has no table %q: %s", e.Path, args[0], registry.Suggest(args[0], names))
		}
		table, footer, err := options.Folder(e).Read(results.FileName(args[0], ""))
		if err != nil {
			return notRun(e, err)
		}
		if stage, _, _ := strings.Cut(args[0], "."); stage != "jobs" {
			options.Only = []string{stage}
		}
		noteOrigin(c, e, options)
		if footer[runner.SpecEntry] != e.Resolved {
			c.PrintErrln("Note: this table was made with other settings than the spec now has.")
		}
		if standing := registry.Standing(footer[runner.StandingEntry]); standing != "" && !*asCSV {
			c.PrintErrf("%s is %s.\n", args[0], standing.Claim())
		}
		if *asCSV {
			return failed(table.WriteCSV(c.OutOrStdout()))
		}
		return failed(table.Print(c.OutOrStdout(), int(min(*rows, 1<<30))))
	})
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
			names = append(names, strings.TrimSuffix(results.FileName(stage.Name, table.Name), ".parquet"))
		}
	}
	return append(names, "jobs")
}

func listTables(c *cobra.Command, e *spec.Experiment, folder results.Folder, names []string) error {
	if _, _, err := folder.Read(runner.JobsFile); err != nil {
		return notRun(e, err)
	}
	w := tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, name := range names {
		if table, _, err := folder.Read(results.FileName(name, "")); err == nil {
			fmt.Fprintf(w, "%s\t%s\t%s\n", name, plural(table.Len(), "row"), strings.Join(table.Names(), ", "))
		} else {
			fmt.Fprintf(w, "%s\tmissing\t%v\n", name, err)
		}
	}
	return failed(w.Flush())
}

func notRun(e *spec.Experiment, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: `boundlab run %s` makes it", err, e.Path)
	}
	return failed(err)
}
