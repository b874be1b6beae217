package cli

import (
	"fmt"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// runFlags are the flags of the commands that compute jobs.
type runFlags struct {
	runner.Options
	logLevel string
}

func cacheFlag(c *cobra.Command, dir *string) {
	c.Flags().StringVar(dir, "cache", "",
		"cache `folder` (default $BOUNDLAB_CACHE, else boundlab in your cache folder)")
}

func outFlag(c *cobra.Command, dir *string) {
	c.Flags().StringVar(dir, "out", "", "results `folder` (default out/NAME)")
}

func (f *runFlags) declare(c *cobra.Command) {
	cacheFlag(c, &f.Cache)
	c.Flags().IntVar(&f.Jobs, "jobs", 0, "threads to use (default all cores)")
	c.Flags().StringVar(&f.logLevel, "log-level", "info", "trace, debug, info, warn, error or off")
}

func (p Program) stageFlags(c *cobra.Command, options *runner.Options) {
	c.Flags().StringSliceVar(&options.Only, "only", nil, "compute just this `stage` and what it needs (repeatable)")
	c.Flags().StringSliceVar(&options.Force, "force", nil, "compute this `stage` even if it is cached (repeatable)")
	for _, flag := range []string{"only", "force"} {
		_ = c.RegisterFlagCompletionFunc(flag, p.completeStage) // It fails only for an unknown flag.
	}
}

// mostThreads is more than any machine has, so a larger --jobs is a slip.
const mostThreads = 4096

// A computation is a call of the runner.
type computation func(runner.Options) (*runner.Result, error)

// compute shows progress while do runs, and then names the jobs that have no result.
func (f *runFlags) compute(c *cobra.Command, e *spec.Experiment, do computation) (*runner.Result, error) {
	level := hclog.LevelFromString(f.logLevel)
	if level == hclog.NoLevel {
		return nil, fmt.Errorf("--log-level cannot be %q: choose from trace, debug, info, warn, error, off",
			f.logLevel)
	}
	if f.Jobs < 0 || f.Jobs > mostThreads || f.Jobs == 0 && c.Flags().Changed("jobs") {
		return nil, fmt.Errorf("--jobs must be from 1 to %d, not %d", mostThreads, f.Jobs)
	}
	if err := f.Check(e); err != nil {
		return nil, err
	}
	display := newProgress(c.ErrOrStderr(), level, e, f.Only)
	options := f.Options
	options.Observer = display
	options.Log = display.log
	result, err := do(options)
	display.stop()
	if err != nil {
		return nil, failed(err)
	}
	printFailures(c.ErrOrStderr(), result)
	return result, nil
}

func (p Program) runCommand() *cobra.Command {
	var flags runFlags
	c := &cobra.Command{
		Use:   "run SPEC",
		Short: "Compute what is not cached, and write the tables and the report",
		Example: examples("run lpk-mnist.yaml",
			"run lpk-mnist.yaml --set solvers.flow.time=500 --out out/short",
			"run lpk-mnist.yaml --only flow --force flow",
			"run nas-paper.yaml --on slurm --partition cpu --time 4:00:00 --cores 4"),
	}
	flags.declare(c)
	remoteFlag(c, &flags.Remote)
	outFlag(c, &flags.Out)
	p.stageFlags(c, &flags.Options)
	c.Flags().BoolVar(&flags.FailFast, "fail-fast", false, "start no job after one has failed")
	asJSON := c.Flags().Bool("json", false, "print only the counts of jobs, as JSON")
	var cluster clusterFlags
	cluster.declare(c)
	c.Flags().SortFlags = false
	return p.withSpec(c, 0, func(e *spec.Experiment, _ []string) error {
		if err := cluster.settle(); err != nil {
			return err
		}
		result, err := flags.compute(c, e, func(options runner.Options) (_ *runner.Result, err error) {
			if options.Executor, err = cluster.executor(e, options); err != nil {
				return nil, err
			}
			return runner.Run(c.Context(), e, options)
		})
		if err != nil {
			return err
		}
		printer := printResult
		if *asJSON {
			printer = printJSON
		}
		if err := printer(c.OutOrStdout(), result, flags.Folder(e).Path); err != nil || result.Failed > 0 {
			return failure{err}
		}
		return nil
	})
}
