package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// runFlags are the flags of the commands that compute jobs.
type runFlags struct {
	runner.Options
	logLevel string
}

func cacheFlag(c *cobra.Command, dir *string) {
	c.Flags().StringVar(dir, "cache", "", "cache `folder` (default $BOUNDLAB_CACHE, else boundlab in your cache folder)")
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
		_ = c.RegisterFlagCompletionFunc(flag, p.completeStage) // it fails only for an unknown flag
	}
}

// compute shows progress while do runs, and then names the jobs that have no result.
func (f *runFlags) compute(c *cobra.Command, e *spec.Experiment, do func(runner.Options) (*runner.Result, error)) (*runner.Result, error) {
	level := hclog.LevelFromString(f.logLevel)
	if level == hclog.NoLevel {
		return nil, fmt.Errorf("--log-level cannot be %q: choose from trace, debug, info, warn, error, off", f.logLevel)
	}
	if f.Jobs < 0 || f.Jobs > 4096 || f.Jobs == 0 && c.Flags().Changed("jobs") {
		return nil, fmt.Errorf("--jobs must be from 1 to 4096, not %d", f.Jobs)
	}
	if err := f.Check(e); err != nil {
		return nil, err
	}
	options, display := f.Options, newProgress(c.ErrOrStderr(), level, e, f.Only)
	options.Observer, options.Log = display, display.log
	result, err := do(options)
	if display.stop(); err != nil {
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
		Example: examples("run lpk-mnist.yaml", "run lpk-mnist.yaml --set solvers.flow.time=500 --out out/short", "run lpk-mnist.yaml --only flow --force flow",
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

func printJSON(w io.Writer, result *runner.Result, out string) error {
	exceeded := 0
	for _, s := range result.Stages {
		exceeded += s.Exceeded()
	}
	return json.NewEncoder(w).Encode(struct {
		runner.Counts
		Seconds  float64 `json:"seconds"`
		Out      string  `json:"out"`
		Fetched  int     `json:"fetched"`
		Exceeded int     `json:"gap_above_bound"`
	}{result.Counts, math.Round(1000*result.Seconds) / 1000, out, result.Fetched, exceeded})
}

// printResult shows the tables that no other table is made from.
func printResult(w io.Writer, result *runner.Result, out string) error {
	for _, s := range result.Stages {
		feeds := func(other runner.StageResult) bool {
			return len(other.Tables) > 0 && slices.Contains(other.Stage.Needs, s.Stage) &&
				(len(other.Stage.Jobs[0].Sources) > 0 || s.Stage.Kind.Section != registry.Solvers)
		}
		if len(s.Tables) == 0 || s.Tables[0].Len() == 0 || slices.ContainsFunc(result.Stages, feeds) {
			continue
		}
		fmt.Fprintf(w, "%s (%s)\n", s.Stage.Name, s.Stage.Kind.Name)
		if err := s.Tables[0].Brief().Last().Print(w, 12); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	printStandings(w, result)
	fmt.Fprintf(w, "%s in %.2f s: %d ran, %d cached", plural(result.Jobs, "job"), result.Seconds, result.Ran, result.Cached)
	if result.Fetched > 0 {
		fmt.Fprintf(w, " (%d from the remote)", result.Fetched)
	}
	if result.Failed > 0 {
		fmt.Fprintf(w, ", %d failed, %d skipped", result.Failed, result.Skipped)
	}
	_, err := fmt.Fprintf(w, "\nTables: %s\nReport: %s\n", filepath.Join(out, "*.parquet"), filepath.Join(out, runner.ReportFile))
	return err
}

// printStandings says what each bound's numbers claim, and how often the test rows contradict them.
func printStandings(w io.Writer, result *runner.Result) {
	for _, s := range result.Stages {
		if s.Stage.Kind.Standing == "" || len(s.Tables) == 0 || s.Tables[0].Len() == 0 {
			continue
		}
		fmt.Fprintf(w, "%s is %s.", s.Stage.Name, s.Stage.Kind.Standing.Claim())
		if rows := s.Exceeded(); rows > 0 {
			fmt.Fprintf(w, " The gap is above it in %s.", plural(rows, "row"))
		}
		fmt.Fprintln(w)
	}
}

func printFailures(w io.Writer, result *runner.Result) {
	var lines []string
	for _, status := range []runner.Status{runner.Failed, runner.Skipped} {
		for _, o := range result.Outcomes {
			if o.Status == status {
				lines = append(lines, fmt.Sprintf("%s %s: %v", o.Job, status, o.Err))
			}
		}
	}
	printSome(w, "", lines)
}
