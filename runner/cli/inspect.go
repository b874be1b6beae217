package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/spec"
)

func (p Program) checkCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "check SPEC", Short: "Report every mistake in a spec, and run nothing",
		Example: examples("check lpk-mnist.yaml"),
	}
	return p.withSpec(c, 0, func(e *spec.Experiment, _ []string) error {
		jobs := 0
		for _, stage := range e.Stages {
			jobs += stage.Jobs
		}
		c.Printf("%s is valid: %s, %s\n", e.Path, plural(len(e.Stages), "stage"), plural(jobs, "job"))
		return nil
	})
}

func (p Program) stagesCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "stages [NAME]", Short: "List the kinds of stage, or describe one",
		Example: examples("stages", "stages loss_path_kernel"),
		Args:    cobra.MaximumNArgs(1), ValidArgs: slices.Compact(slices.Sorted(slices.Values(p.Stages.Names()))),
	}
	markdown := c.Flags().Bool("markdown", false, "print the whole reference")
	c.RunE = func(c *cobra.Command, args []string) error {
		switch {
		case len(args) > 0:
			kinds := p.Stages.Where(func(kind *registry.Kind) bool { return kind.Name == args[0] })
			if len(kinds) == 0 {
				return fmt.Errorf("unknown kind of stage %q: %s", args[0], registry.Suggest(args[0], c.ValidArgs))
			}
			for _, kind := range kinds {
				c.Println(kind.Reference())
			}
		case *markdown:
			c.Print(p.Stages.Reference())
		default:
			for _, section := range registry.Sections {
				c.Println(section)
				for _, kind := range p.Stages.In(section) {
					c.Printf("  %-26s%s\n", kind.Name, kind.Summary())
				}
			}
		}
		return nil
	}
	return c
}

func (p Program) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a spec, for editors",
		Example: examples("schema > schema.json"), Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			_, err := c.OutOrStdout().Write(p.Stages.Schema())
			return failed(err)
		},
	}
}
