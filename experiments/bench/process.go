//go:build unix

package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A timing is one side of a lap. What was not measured is zero.
type timing struct {
	seconds float64
	// processor is the seconds that a whole process spent on any core.
	processor float64
	// resident is the most memory that it held, in bytes.
	resident int64
	// operations counts those in its products. One in float64 counts twice, as it takes two lanes.
	operations float64
	output     string
}

// doing returns t with a count of operations.
func (t timing) doing(operations float64) timing {
	t.operations = operations
	return t
}

// timeOnly is for work that is a part of its process, whose memory says nothing of it.
func (t timing) timeOnly() timing { return timing{seconds: t.seconds} }

// tries is how often each side of a short race runs. A virtual machine can take as long again to hand out fresh memory.
const tries = 3

// fastest measures so many times.
func fastest(times int, measure func() timing) timing {
	best := measure()
	for range times - 1 {
		if next := measure(); next.seconds < best.seconds {
			best = next
		}
	}
	return best
}

// decode reads the JSON that the process printed.
func (t timing) decode(into any) { check(json.Unmarshal([]byte(t.output), into)) }

// field reads a number from that JSON.
func (t timing) field(name string) float64 {
	var fields map[string]any
	t.decode(&fields)
	number, ok := fields[name].(float64)
	if !ok {
		failf("there is no number %q in %s", name, t.output)
	}
	return number
}

// longestProcess is several times what any needs. One that hangs then costs only its own race.
const longestProcess = 20 * time.Minute

// execute times a whole process.
func execute(name string, args ...string) timing {
	ctx, cancel := context.WithTimeout(context.Background(), longestProcess)
	defer cancel()
	var stderr strings.Builder
	command := exec.CommandContext(ctx, name, args...)
	command.Stderr = &stderr
	command.WaitDelay = time.Minute // A child that outlives the process may hold its output open.

	started := time.Now()
	output, err := command.Output()
	elapsed := time.Since(started)
	if err != nil {
		failf("%s: %v\n%s", command, err, &stderr)
	}
	state := command.ProcessState
	return timing{
		seconds:   elapsed.Seconds(),
		processor: (state.UserTime() + state.SystemTime()).Seconds(),
		resident:  residentBytes(state),
		output:    string(output),
	}
}

func residentBytes(state *os.ProcessState) int64 {
	size := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It has 32 bits on some systems.
	if runtime.GOOS == "darwin" {
		return size
	}
	return 1024 * size
}

// setenv sets a variable for the processes to come, until restore is called.
func setenv(name, value string) (restore func()) {
	before := os.Getenv(name)
	check(os.Setenv(name, value))
	return func() { check(os.Setenv(name, before)) }
}

// peer is the path of a file in the folder peers.
func peer(name string) string { return filepath.Join("experiments", "bench", "peers", name) }

// installPeers installs the usual ones and any named group, unless they are there, and returns their folder.
func installPeers(group ...string) string {
	return strings.TrimSpace(execute(peer("setup"), group...).output)
}

// wholeScript times a peer's script, with its start-up.
func (b *bench) wholeScript(name string, args ...string) timing {
	return execute(b.python, append([]string{"-B", peer(name)}, args...)...)
}

// script runs a peer's script, and takes the seconds that it reports, which leave out its start-up.
func (b *bench) script(name string, args ...string) timing {
	t := b.wholeScript(name, args...)
	t.seconds = t.field("seconds")
	return t
}
