package slurm

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// This file holds Slurm's own words: the states and reasons of squeue(1), and the messages of its commands.

// A status is a task's state, and the reason for it. A task that is not listed has neither.
type status struct{ state, reason string }

const (
	pending   = "PENDING"
	completed = "COMPLETED"
	preempted = "PREEMPTED"
	revoked   = "REVOKED" // in a federation, a copy of a task that another cluster has started
)

var endStates = []string{
	completed, preempted, "BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "TIMEOUT",
}

// active takes any state that it does not know for one in which the task may still run.
func (s status) active() bool { return s.state != "" && !slices.Contains(endStates, s.state) }

// obstacles are the reasons that do not pass as other jobs end:
// a request beyond a limit, a hold, or a closed partition.
var obstacles = regexp.MustCompile(`^Partition|^Invalid|NotAllowed|BadConstraints|NeverSatisfied|LaunchFailure|` +
	`(?i:held)|Max\w*Per(Job|Node)|^QOSMin`)

// obstructed reports whether the task cannot start unless somebody acts.
func (s status) obstructed() bool {
	return obstacles.MatchString(s.reason) || s.state == "RESV_DEL_HOLD" || s.state == "REQUEUE_HOLD"
}

func (s status) String() string {
	switch {
	case s.state == "":
		return "gone"
	case s.obstructed():
		return s.state + " (" + s.reason + ")"
	}
	return s.state
}

// A trouble is what a command's failure means.
type trouble int

const (
	refused       trouble = iota // and would be again
	unreachable                  // the request did not arrive
	unanswered                   // the request may have arrived
	queueFull                    // a limit on submitted jobs
	arrayTooLarge                // for MaxArraySize or max_array_tasks
)

var troubles = []struct {
	trouble
	message *regexp.Regexp
}{
	{unanswered, regexp.MustCompile(`Socket timed out|Zero Bytes were transmitted|Connection (reset|timed out)|` +
		`Unable to contact slurm controller \((send|receive|shutdown)`)},
	{unreachable, regexp.MustCompile(`Unable to contact slurm controller|in standby mode|Connection refused|` +
		`Communication connection failure`)},
	{queueFull, regexp.MustCompile(`(Max|Grp)SubmitJob|Unable to create job record|Resource temporarily unavailable`)},
	{arrayTooLarge, regexp.MustCompile(`Invalid job array specification`)},
}

func troubleOf(err error) trouble {
	if errors.Is(err, errNoAnswer) {
		return unanswered
	}
	message := err.Error()
	for _, known := range troubles {
		if known.message.MatchString(message) {
			return known.trouble
		}
	}
	// This stands for any limit of an account. A line before it says which, except in old releases.
	if strings.Contains(message, "Job violates accounting/QOS policy") && !strings.Contains(message, "\n") {
		return queueFull
	}
	return refused
}

// lostCluster recognizes what --clusters gives both for a wrong name and during an outage.
func lostCluster(err error) bool { return strings.Contains(err.Error(), "be reached now") }
