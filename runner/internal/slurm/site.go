package slurm

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
)

// A Site is what a cluster needs to know. None of it is in a job's key.
type Site struct {
	Clusters, Partition, Account, Time, Memory string

	Cores     int
	Sbatch    []string // further arguments
	MaxQueued int      // array tasks
	Retries   int
}

// arguments are the site's for sbatch, but for the clusters.
func (s Site) arguments() []string {
	args := []string{"--nodes=1", "--ntasks=1", fmt.Sprint("--cpus-per-task=", s.Cores)}
	options := [][2]string{{"partition", s.Partition}, {"account", s.Account}, {"time", s.Time}, {"mem", s.Memory}}
	for _, option := range options {
		if option[1] != "" {
			args = append(args, "--"+option[0]+"="+option[1])
		}
	}
	return append(args, s.Sbatch...)
}

var clustersOption = regexp.MustCompile(`^(?:-M *|--clusters?(?:=|$))(.*)`)

// clusters finds those that sbatch would submit to, however they are given, since squeue and scancel must ask there.
func (s Site) clusters() string {
	var given string
	for i, arg := range s.Sbatch {
		match := clustersOption.FindStringSubmatch(arg)
		switch {
		case match == nil:
		case match[1] == "" && i+1 < len(s.Sbatch):
			given = s.Sbatch[i+1]
		default:
			given = match[1]
		}
	}
	return cmp.Or(s.Clusters, given, os.Getenv("SBATCH_CLUSTERS"), os.Getenv("SLURM_CLUSTERS"))
}
