package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

func lockPath(e *spec.Experiment) string { return filepath.Join(e.Folder, e.Name+".lock") }

// lock computes the experiment and summarizes it.
func (f *runFlags) lock(c *cobra.Command, e *spec.Experiment) (*results.Lock, *runner.Result, error) {
	result, err := f.compute(c, e, func(options runner.Options) (*runner.Result, error) {
		return runner.Compute(c.Context(), e, options)
	})
	if err != nil {
		return nil, nil, err
	}
	lock, err := results.NewLock(runner.Version(), e.Settings(), result.Data, result.Streams())
	if err != nil {
		return nil, nil, failed(err)
	}
	lock.OtherPrograms = slices.ContainsFunc(e.Stages, func(stage *spec.Stage) bool {
		_, handsOver := stage.Job(0).Params.(registry.FileNamer)
		return handsOver
	})
	return lock, result, nil
}

func (p Program) lockCommand() *cobra.Command {
	var flags runFlags
	c := &cobra.Command{
		Use: "lock SPEC", Short: "Record what the spec gives in NAME.lock, beside it",
		Example: examples("lock lpk-mnist.yaml"),
		Long: "Compute what is not cached, and write NAME.lock beside the spec: the digests of the data,\n" +
			"the settings, and a summary of each table. Commit it, so that verify can check it anywhere.",
	}
	flags.declare(c)
	remoteFlag(c, &flags.Remote)
	return p.withSpec(c, 0, func(e *spec.Experiment, _ []string) error {
		if old, err := os.ReadFile(lockPath(e)); err == nil && !bytes.Contains(old, []byte(`"columns"`)) {
			const advice = "move it, or give the spec another name"
			return failed(fmt.Errorf("%s is not a boundlab lock file: %s", lockPath(e), advice))
		}
		lock, result, err := flags.lock(c, e)
		if err != nil {
			return err
		}
		if result.Failed > 0 {
			return failed(errors.New("no lock is written for a run with failures"))
		}
		if err := results.WriteFile(lockPath(e), lock.Encode()); err != nil {
			return failed(err)
		}
		c.Printf("Wrote %s: %s, %s\n", lockPath(e),
			plural(len(lock.Data), "data file"), plural(len(lock.Rows), "table"))
		return nil
	})
}

func (p Program) verifyCommand() *cobra.Command {
	flags := runFlags{Options: runner.Options{Afresh: true}}
	c := &cobra.Command{
		Use: "verify SPEC", Short: "Compute everything afresh, and compare with the lock file",
		Long: "Compute every job without a remote or the cache, which only lends its downloads.\n" +
			"Data must have the lock's digests, and numbers must agree within the tolerance,\n" +
			"since processors differ in their last bits.",
		Example: examples("verify lpk-mnist.yaml"),
	}
	flags.declare(c)
	tolerance := c.Flags().Float64("tolerance", 1e-3, "relative difference allowed in a column's summary")
	return p.withSpec(c, 0, func(e *spec.Experiment, _ []string) error {
		locked, err := readLock(e)
		if err != nil {
			return err
		}
		flags.Spill, _ = os.MkdirTemp("", "boundlab-verify") // Without it, the tables stay in memory.
		defer func() { _ = os.RemoveAll(flags.Spill) }()
		now, result, err := flags.lock(c, e)
		if err != nil {
			return err
		}
		differences := locked.Differences(now, *tolerance)
		if len(differences) == 0 && result.Failed == 0 {
			c.Printf("%s matches %s: %s within %g\n",
				e.Path, lockPath(e), plural(len(locked.Rows), "table"), *tolerance)
			return nil
		}
		if locked.Program != now.Program {
			differences = append(differences,
				fmt.Sprintf("program: the lock is from boundlab %s, and this is %s", locked.Program, now.Program))
		}
		c.Printf("%s differs from %s:\n", e.Path, lockPath(e))
		printSome(c.OutOrStdout(), "  ", differences)
		return failure{}
	})
}

func readLock(e *spec.Experiment) (*results.Lock, error) {
	content, err := os.ReadFile(lockPath(e))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s: `boundlab lock %s` writes it", lockPath(e), e.Path)
	}
	if err != nil {
		return nil, err
	}
	lock, err := results.DecodeLock(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", lockPath(e), err)
	}
	return lock, nil
}
