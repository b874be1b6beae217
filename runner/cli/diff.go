package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/runner/internal/diff"
)

func (p Program) diffCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "diff FOLDER FOLDER",
		Short: "Say how two runs differ: their settings, their data, and each column's largest change",
		Long: "Compare two output folders, from the first to the second. Their specs and data are not needed.\n" +
			"The exit status is 0 if the runs are equal, 1 if they differ, and 2 if a folder cannot be read.",
		Example: examples("diff out/lpk-mnist out/short", "diff out/lpk-mnist theirs --tolerance 1e-3"),
	}
	tolerance := c.Flags().Float64("tolerance", 0, "relative difference allowed in a number, as between processors")
	c.Args = func(c *cobra.Command, args []string) error {
		if len(args) != 2 {
			return fmt.Errorf("usage: %s", c.UseLine())
		}
		if !(*tolerance >= 0) {
			return fmt.Errorf("--tolerance must be at least 0, not %g", *tolerance)
		}
		return nil
	}
	c.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	c.RunE = func(c *cobra.Command, folders []string) error {
		return promptly(c, func() error {
			report, err := diff.Folders(c.Context(), folders[0], folders[1], *tolerance, p.Stages)
			if err != nil {
				return err
			}
			printReport(c.OutOrStdout(), report)
			if report.Differs() {
				return failure{}
			}
			verdict := "are equal"
			if *tolerance > 0 {
				verdict = fmt.Sprintf("agree within %g", *tolerance)
			}
			c.Printf("%s and %s %s: %s\n", folders[0], folders[1], verdict, plural(report.Tables, "table"))
			return nil
		})
	}
	return c
}

func printReport(w io.Writer, report *diff.Report) {
	section := func(heading string, lines []string, print func(io.Writer, string, []string)) {
		if len(lines) > 0 {
			fmt.Fprintln(w, heading)
			print(w, "  ", lines)
		}
	}
	section("Settings:", report.Settings, printAll)
	section("Data:", report.Data, printSome)
	section("Jobs:", report.Jobs, printSome)
	section("Results, with each column's largest change:", report.Results, printAll)
	section("Saved files:", report.Files, printSome)
	section("Notes:", report.Notes, printSome)
}

func printAll(w io.Writer, indent string, lines []string) {
	for _, line := range lines {
		fmt.Fprintln(w, indent+line)
	}
}
