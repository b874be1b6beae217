package slurm

import (
	"cmp"
	"context"
	"errors"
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
type queue struct {
	name     string
	clusters string // as --clusters takes them; empty for the local one
	call     func(ctx context.Context, stdin, command string, args ...string) (string, error)
}

// A place is an array, by the name of its folder, and an index in it.
type place struct {
	array string
	index int
}

// callLimit is longer than sbatch's own tries at a full queue.
const callLimit = 5 * time.Minute

var errNoAnswer = fmt.Errorf("no answer in %v", callLimit)

// call returns a command's output, or else its own message.
func call(ctx context.Context, stdin, name string, args ...string) (string, error) {
	ctx, stop := context.WithTimeoutCause(ctx, callLimit, errNoAnswer)
	defer stop()
	var stderr strings.Builder
	command := exec.CommandContext(ctx, name, args...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	command.Env = slices.DeleteFunc(os.Environ(), interferes)
	command.WaitDelay = time.Second // for a child of a site's wrapper, which would hold the pipes open
	output, err := command.Output()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return string(output), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s failed: %w", name, context.Cause(ctx))
	}
	return "", fmt.Errorf("%s failed: %s", name, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
}

// interferes recognizes the user's defaults that would filter our arrays out, or keep sbatch from returning.
func interferes(variable string) bool {
	return slices.ContainsFunc([]string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT="}, func(prefix string) bool {
		return strings.HasPrefix(variable, prefix)
	})
}

// script holds no text of the user's: a task finds everything in its folder.
const script = "#!/bin/sh\nexec ../" + programName + " " + TaskCommand + ` >>"$SLURM_ARRAY_TASK_ID.log" 2>&1` + "\n"

func (q *queue) submit(ctx context.Context, array string, tasks int, site Site) (id string, err error) {
	// Slurm adds its own remarks to the script's log, if it can open it. It takes the whole path for a pattern,
	// the part from --chdir included, and doubling does not protect every %.
	log := "%a.log"
	if strings.ContainsAny(array, `%\`) {
		log = os.DevNull
	}
	ours := []string{ // which come last, so that none of the site's can replace them
		"--parsable", "--no-requeue", "--job-name=" + q.name, fmt.Sprint("--array=0-", tasks-1),
		"--chdir=" + array, "--output=" + log, "--error=" + log, "--open-mode=append",
	}
	output, err := q.call(ctx, script, "sbatch", slices.Concat(site.arguments(), on(q.clusters), ours)...)
	id, cluster, _ := strings.Cut(strings.TrimSpace(output), ";")
	q.clusters = cmp.Or(q.clusters, cluster) // A site's own sbatch may have chosen one.
	return id, err
}

// on gives the argument that chooses clusters.
func on(clusters string) []string {
	if clusters == "" {
		return nil
	}
	return []string{"--clusters=" + clusters}
}

// states includes tasks that ended in the last few minutes, which Slurm still remembers.
func (q *queue) states(ctx context.Context) (map[place]status, error) {
	args := []string{
		"--me", "--name=" + q.name, "--all", "--states=all", "--array", "--noheader",
		"--format=%K|%T|%r|%Z", // index, state, reason and folder
	}
	output, err := q.call(ctx, "", "squeue", append(on(q.clusters), args...)...)
	states := map[place]status{}
	for line := range strings.Lines(output) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 4)
		index, notTask := strconv.Atoi(fields[0]) // Other lines name a cluster.
		if notTask == nil && len(fields) == 4 && fields[1] != revoked {
			states[place{filepath.Base(fields[3]), index}] = status{state: fields[1], reason: fields[2]}
		}
	}
	return states, err
}

func (q *queue) cancel() error {
	ctx, stop := context.WithTimeout(context.Background(), 30*time.Second)
	defer stop()
	var failures []error
	for cluster := range strings.SplitSeq(q.clusters, ",") { // scancel's manual promises only one at a time.
		args := append(on(cluster), fmt.Sprint("--user=", os.Getuid()), "--name="+q.name)
		_, err := q.call(ctx, "", "scancel", args...)
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
