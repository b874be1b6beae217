// Package cli is the command line. Start at Program.Run; each command has a function named after it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// A Program is the command line over some kinds of stage.
type Program struct {
	Stages registry.Registry
	// Experiments holds the specs that init offers, as NAME.yaml, and their files in NAME/.
	Experiments fs.FS
}

// Exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// A failure is an error that is not the spec's or the command line's fault. It may have been reported already.
type failure struct{ cause error }

func (f failure) Error() string { return fmt.Sprint(f.cause) }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

// Main runs the program on the process's arguments, and exits.
func (p Program) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal kills at once.
	tuneCollector()
	os.Exit(p.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// Run carries out one command, and returns the exit status.
func (p Program) Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:     "boundlab",
		Short:   "Run experiments on generalization bounds from a YAML file",
		Example: "  boundlab init lpk-mnist\n  boundlab run lpk-mnist.yaml\n  boundlab show lpk-mnist.yaml lpk",
		Version: runner.Version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(p.commands()...)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, c.CommandPath())
	})
	err := root.ExecuteContext(ctx)
	fault, isFailure := errors.AsType[failure](err)
	mistakes, isMistakes := errors.AsType[*spec.Mistakes](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "Interrupted. Finished jobs are cached: the same command carries on.")
		return exitInterrupted
	case isMistakes:
		fmt.Fprintln(stderr, mistakes)
	case !isFailure || fault.cause != nil:
		fmt.Fprintln(stderr, "boundlab:", err)
	}
	if isFailure {
		return exitFailed
	}
	return exitUsage
}

func (p Program) commands() []*cobra.Command {
	return []*cobra.Command{
		p.initCommand(), p.checkCommand(), p.planCommand(), p.runCommand(), p.showCommand(), p.diffCommand(),
		p.lockCommand(), p.verifyCommand(),
		p.stagesCommand(), p.schemaCommand(), p.cacheCommand(), p.taskCommand(),
	}
}

// A specCommand is given a spec, and the arguments after it.
type specCommand func(e *spec.Experiment, args []string) error

// withSpec makes a command load the spec that its first argument names, and which may be followed by so many more.
func (p Program) withSpec(c *cobra.Command, more int, run specCommand) *cobra.Command {
	overrides := c.Flags().StringArray("set", nil,
		"replace a value of the spec, as in solvers.flow.time=500 (repeatable)")
	c.Args = func(c *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > 1+more {
			return fmt.Errorf("usage: %s", c.UseLine())
		}
		return nil
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		return promptly(c, func() error {
			e, err := spec.Load(args[0], p.Stages, *overrides...)
			if err != nil {
				return err
			}
			return run(e, args[1:])
		})
	}
	c.ValidArgsFunction = func(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
		}
		return p.completeStage(c, args, typed)
	}
	return c
}

// abandonAfter is longer than the runner waits for its jobs, and short enough that Ctrl-C acts within a second.
const abandonAfter = 800 * time.Millisecond

// promptly abandons work that is still going shortly after an interrupt, such as encoding a large table.
// Every write is atomic, so that loses nothing. Only cancelling a cluster's jobs must be waited for.
func promptly(c *cobra.Command, work func() error) error {
	if on := c.Flag("on"); on != nil && on.Value.String() == "slurm" {
		return work()
	}
	done := make(chan error, 2)
	go func() { done <- work() }()
	stop := context.AfterFunc(c.Context(), func() {
		time.AfterFunc(abandonAfter, func() { done <- context.Canceled })
	})
	defer stop()
	return <-done
}

func (p Program) completeStage(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) != 1 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	e, err := spec.Load(args[0], p.Stages)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, stage := range e.Stages {
		names = append(names, stage.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
