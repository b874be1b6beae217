package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/typeset"
)

var formats = []string{"text", "csv", "markdown", "latex"}

const (
	// screenRows keeps a table on the terminal to a few screens. The other formats are for files, and have every row.
	screenRows = 100
	// columnInches fits one column of a two-column article.
	columnInches = 3
)

// formatFlags say how show prints a table.
type formatFlags struct {
	format  string
	csv     bool
	columns []string
	rows    uint
	inches  float64
}

func (f *formatFlags) declare(c *cobra.Command) {
	flags := c.Flags()
	flags.StringVar(&f.format, "format", "text", "text, csv, markdown or latex (which needs booktabs)")
	flags.BoolVar(&f.csv, "csv", false, "short for --format csv, which writes every row in full")
	flags.StringSliceVar(&f.columns, "columns", nil, "print just these `names`, in this order")
	flags.UintVar(&f.rows, "rows", 0, "most rows to print, except as CSV (default 100 as text, else all)")
	flags.Float64Var(&f.inches, "width", columnInches,
		"`inches` past which LaTeX goes on in another tabular; 0 is no limit")
	choices := cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)
	_ = c.RegisterFlagCompletionFunc("format", choices) // It fails only for an unknown flag.
}

// settle checks the flags, and fills in the defaults that depend on others.
func (f *formatFlags) settle(c *cobra.Command, hasTable bool) error {
	if !slices.Contains(formats, f.format) {
		return fmt.Errorf("--format cannot be %q: %s", f.format, registry.Suggest(f.format, formats))
	}
	if !hasTable && (f.format != "text" || f.columns != nil) {
		return errors.New("--format and --columns need a table's name after the spec")
	}
	if f.csv && c.Flags().Changed("format") && f.format != "csv" {
		return fmt.Errorf("give either --csv or --format %s", f.format)
	}
	if f.inches < 0 {
		return fmt.Errorf("--width must be at least 0, not %g", f.inches)
	}
	if f.csv {
		f.format = "csv"
	}
	if !c.Flags().Changed("rows") {
		f.rows = math.MaxInt
		if f.format == "text" {
			f.rows = screenRows
		}
	}
	return nil
}

func (f *formatFlags) print(c *cobra.Command, table *results.Table) error {
	table, err := f.chooseColumns(table)
	if err != nil {
		return err
	}
	w := c.OutOrStdout()
	rows := int(min(f.rows, uint(table.Len())))
	switch f.format {
	case "csv":
		return failed(table.WriteCSV(w))
	case "markdown":
		return failed(typeset.Markdown(w, table.Head(rows)))
	case "latex":
		tabulars, err := typeset.LaTeX(w, table.Head(rows), f.inches)
		if tabulars > 1 {
			c.PrintErrf("Note: it takes %d tabulars to fit %g inches. They can go on to the next page only "+
				"outside a float. --columns and --rows choose fewer, and --width 0 gives one.\n", tabulars, f.inches)
		}
		return failed(err)
	}
	return failed(table.Print(w, rows))
}

func (f *formatFlags) chooseColumns(table *results.Table) (*results.Table, error) {
	if len(f.columns) == 0 {
		return table, nil
	}
	chosen := &results.Table{}
	for _, name := range f.columns {
		c := table.Column(name)
		if c == nil {
			return nil, fmt.Errorf("there is no column %q: %s", name, registry.Suggest(name, table.Names()))
		}
		chosen.Columns = append(chosen.Columns, c)
	}
	return chosen, nil
}
