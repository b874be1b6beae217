package cli

import (
	"errors"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/runner/internal/remote"
	"github.com/boundlab/boundlab/spec"
)

// remoteFlag settles the remote's name before the command runs. An empty flag turns the variable off.
func remoteFlag(c *cobra.Command, location *string) {
	c.Flags().StringVar(location, "remote", "",
		"shared cache: a `folder` or s3://BUCKET/PREFIX (default $BOUNDLAB_REMOTE)")
	c.PreRunE = func(c *cobra.Command, _ []string) (err error) {
		if !c.Flags().Changed("remote") {
			*location = os.Getenv("BOUNDLAB_REMOTE")
		}
		if *location != "" {
			*location, err = remote.Locate(*location)
		}
		return err
	}
}

func (p Program) pushCommand() *cobra.Command {
	var options runner.Options
	c := &cobra.Command{
		Use: "push SPEC", Short: "Upload the spec's cached results to a folder or to S3",
		Long: "Upload those of the spec's cached results that the remote lacks, datasets included.\n" +
			"It computes nothing. Others then find the results with `run --remote`.\n" +
			"S3 is set up by the AWS_* variables and the shared AWS files.",
		Example: examples("cache push lpk-mnist.yaml --remote /shared/boundlab",
			"cache push lpk-mnist.yaml --remote s3://our-lab/boundlab"),
	}
	cacheFlag(c, &options.Cache)
	remoteFlag(c, &options.Remote)
	c.Flags().StringSliceVar(&options.Only, "only", nil, "push just this `stage` and what it needs (repeatable)")
	check := c.Flags().Bool("check", false, "read back what the remote has of the spec, and replace what is damaged")
	return p.withSpec(c, 0, func(e *spec.Experiment, _ []string) error {
		if options.Remote == "" {
			return errors.New("say where to push, with --remote or $BOUNDLAB_REMOTE")
		}
		if err := options.Check(e); err != nil {
			return err
		}
		pushed, err := runner.Push(c.Context(), e, options, *check)
		if err != nil {
			return failed(err)
		}
		printPushed(c, pushed, options.Remote)
		return nil
	})
}

func printPushed(c *cobra.Command, pushed runner.Pushed, location string) {
	if pushed.Bytes == 0 {
		c.Printf("Uploaded nothing: %s is up to date\n", location)
	} else {
		c.Printf("Uploaded %s and %s (%s) to %s\n", plural(pushed.Entries, "result"),
			plural(pushed.Values, "large value"), humanize.Bytes(uint64(pushed.Bytes)), location)
	}
	if pushed.Uncached > 0 {
		c.PrintErrf("Left out %d of %s, for want of a cached result: `boundlab plan` says why\n",
			pushed.Uncached, plural(pushed.Jobs, "job"))
	}
	if pushed.Absent > 0 {
		c.PrintErrf("Left out %s that the cache lacks: a job that needs one will recompute it\n",
			plural(pushed.Absent, "large value"))
	}
}
