package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A queue is Slurm's commands, for the user's arrays of one name. It needs no accounting database.
type queue struct{ name string }

// A place is an array, by the name of its folder, and an index in it.
type place struct {
	array string
	index int
}

const completed = "COMPLETED"

// hasEnded takes any state that it does not know for one in which the task may still run.
func hasEnded(state string) bool {
	return slices.Contains([]string{completed, "BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}, state)
}

// call returns a command's output, or else its own message.
func call(ctx context.Context, stdin, name string, args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, name, args...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	// The user's own defaults for these commands would filter our arrays out.
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") || strings.HasPrefix(v, "SCANCEL_") })
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed: %s", name, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return string(output), nil
}

// script holds no text of the user's: a task finds everything in its folder.
const script = "#!/bin/sh\nexec ../" + programName + " " + TaskCommand + "\n"

func (q queue) submit(ctx context.Context, array string, tasks int, site Site) (id string, err error) {
	args := []string{"--nodes=1", "--ntasks=1", fmt.Sprint("--cpus-per-task=", site.Cores)}
	for _, option := range [][2]string{{"partition", site.Partition}, {"account", site.Account}, {"time", site.Time}, {"mem", site.Memory}} {
		if option[1] != "" {
			args = append(args, "--"+option[0]+"="+option[1])
		}
	}
	// Ours come last, so that none of the site's can replace them.
	args = slices.Concat(args, site.Sbatch, []string{
		"--parsable", "--no-requeue", "--job-name=" + q.name, fmt.Sprint("--array=0-", tasks-1), "--chdir=" + array, "--output=%a.log",
	})
	output, err := call(ctx, script, "sbatch", args...)
	id, _, _ = strings.Cut(strings.TrimSpace(output), ";")
	return id, err
}

// states includes tasks that ended in the last few minutes, which Slurm still remembers.
func (q queue) states(ctx context.Context) (map[place]string, error) {
	output, err := call(ctx, "", "squeue", "--me", "--name="+q.name, "--all", "--states=all", "--array", "--noheader", "--format=%K %T %Z")
	states := map[place]string{}
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(strings.TrimSpace(line), " ", 3); len(fields) == 3 {
			if index, err := strconv.Atoi(fields[0]); err == nil {
				states[place{filepath.Base(fields[2]), index}] = fields[1]
			}
		}
	}
	return states, err
}

func (q queue) cancel() error {
	ctx, stop := context.WithTimeout(context.Background(), 30*time.Second)
	defer stop()
	_, err := call(ctx, "", "scancel", fmt.Sprint("--user=", os.Getuid()), "--name="+q.name)
	return err
}
