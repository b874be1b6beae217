package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/runner/internal/slurm"
	"github.com/boundlab/boundlab/spec"
)

// clusterFlags choose where jobs run. A site file gives defaults for the flags in settings.
type clusterFlags struct {
	on, siteFile string
	site         slurm.Site
	settings     *pflag.FlagSet
}

func (f *clusterFlags) declare(c *cobra.Command) {
	c.Flags().StringVar(&f.on, "on", "local", "where jobs run: local or slurm")
	c.Flags().StringVar(&f.siteFile, "site", "",
		"Slurm: a YAML `file` of defaults for the Slurm flags "+
			"(default boundlab/slurm.yaml in your configuration folder)")
	f.settings = pflag.NewFlagSet("", pflag.ContinueOnError)
	f.settings.StringVar(&f.site.Clusters, "clusters", "", "Slurm: the cluster, where the site has several")
	f.settings.StringVar(&f.site.Partition, "partition", "", "Slurm: the partition")
	f.settings.StringVar(&f.site.Account, "account", "", "Slurm: the account to charge")
	f.settings.StringVar(&f.site.Time, "time", "", "Slurm: the time limit of a task, such as 2:00:00")
	f.settings.StringVar(&f.site.Memory, "memory", "", "Slurm: the memory of a task, such as 8G")
	f.settings.IntVar(&f.site.Cores, "cores", 1, "Slurm: the cores of a task")
	f.settings.StringArrayVar(&f.site.Sbatch, "sbatch", nil,
		"Slurm: one more `argument` for sbatch, as in --sbatch=--qos=long (repeatable)")
	f.settings.IntVar(&f.site.MaxQueued, "max-queued", 100, "Slurm: the most tasks to have in the queue")
	f.settings.IntVar(&f.site.Retries, "retries", 2, "Slurm: how often to resubmit a task that is cancelled or killed")
	c.Flags().AddFlagSet(f.settings)
}

// settle checks the flags, and fills in those that were left out from the site file.
func (f *clusterFlags) settle() (err error) {
	switch f.on {
	case "slurm":
	case "local":
		f.settings.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = fmt.Errorf("--%s needs --on slurm", flag.Name)
			}
		})
		return err
	default:
		return fmt.Errorf("--on must be local or slurm, not %q", f.on)
	}
	if err := f.readSite(); err != nil {
		return err
	}
	if f.site.Cores < 1 || f.site.Retries < 0 || f.site.MaxQueued < 1 || f.site.MaxQueued > 1000 {
		return errors.New("cores must be at least 1, retries at least 0, and max-queued from 1 to 1000")
	}
	return nil
}

func (f *clusterFlags) readSite() error {
	path := f.siteFile
	if path == "" {
		folder, _ := os.UserConfigDir()
		path = filepath.Join(folder, "boundlab", "slurm.yaml")
	}
	text, err := os.ReadFile(path)
	if f.siteFile == "" && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var names []string
	given := map[string]bool{}
	f.settings.VisitAll(func(flag *pflag.Flag) {
		names = append(names, flag.Name)
		given[flag.Name] = flag.Changed
	})
	return spec.ReadPairs(path, string(text), func(name, value string) error {
		typed, known := given[name]
		switch {
		case !known:
			return fmt.Errorf("unknown key %q: %s", name, registry.Suggest(name, names))
		case typed:
			return nil
		}
		return f.settings.Set(name, value)
	})
}

func (f *clusterFlags) executor(e *spec.Experiment, options runner.Options) (runner.Executor, error) {
	if f.on == "local" {
		return runner.Local{}, nil
	}
	signal.Reset(syscall.SIGTERM) // Only Ctrl-C cancels the arrays. After any other end they go on.
	store, err := cache.At(options.Cache)
	if err != nil {
		return nil, err
	}
	return slurm.New(e, store.Dir, f.site, options.Log)
}

func (p Program) taskCommand() *cobra.Command {
	c := &cobra.Command{Use: slurm.TaskCommand, Hidden: true, Args: cobra.NoArgs}
	c.RunE = func(c *cobra.Command, _ []string) error {
		log := hclog.New(&hclog.LoggerOptions{Output: c.ErrOrStderr()})
		return failed(slurm.Work(c.Context(), p.Stages, log))
	}
	return c
}
