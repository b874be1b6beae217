//go:build unix

package cli_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/experiments"
	"github.com/boundlab/boundlab/stages/stagetest"
)

// needCluster skips the test unless .ci/with-slurm has started a cluster for it, so that no test submits to a real one.
func needCluster(t *testing.T) {
	if os.Getenv("BOUNDLAB_TEST_SLURM") == "" {
		fmt.Printf("%s is skipped: run the tests under .ci/with-slurm\n", t.Name())
		t.SkipNow()
	}
}

func onCluster(t *testing.T, spec string) desk {
	needCluster(t)
	t.Parallel()
	return newDesk(t, spec)
}

// queued lists this desk's tasks in the given states.
func (d desk) queued(states string) (ids []string) {
	squeue := exec.Command("squeue", "--array", "--noheader", "--states="+states, "--format=%i %Z")
	for line := range strings.Lines(string(must(squeue.Output()))) {
		if strings.Contains(line, d.dir) {
			ids = append(ids, strings.Fields(line)[0])
		}
	}
	return ids
}

func submitted(stderr string) (tasks, jobs int) {
	for _, match := range regexp.MustCompile(`submitted: .*tasks=(\d+) jobs=(\d+)`).FindAllStringSubmatch(stderr, -1) {
		tasks, jobs = tasks+must(strconv.Atoi(match[1])), jobs+must(strconv.Atoi(match[2]))
	}
	return tasks, jobs
}

func TestSlurmPacksTinyJobs(t *testing.T) {
	d := onCluster(t, `
sweep: {seed: {range: 1200}}
datasets: {data: {use: function, name: booth, n: 10, n_test: 5, seed: $seed}}
models: {kernel: {use: gaussian}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: data, lambda: 0.001}}
analyses: {mean: {use: summarize, from: fit, over: [seed]}}`)
	d.write("site.yaml", "partition: main\ntime: 00:10:00\nmemory: 500M\nsbatch: [\"--comment=a b; c\"]\n")
	counts, stderr := d.finish(d.start("--on=slurm", "--site=site.yaml", "--out=out"), 0)
	if tasks, jobs := submitted(stderr); tasks > 6 || jobs != 2401 || counts.Ran != 2402 {
		t.Errorf("%d jobs went in %d tasks: %+v", jobs, tasks, counts)
	}
	d.wantTables("out", d.clean())
}

func TestSlurmSpreadsSlowJobs(t *testing.T) {
	d := onCluster(t, "")
	stagetest.WriteImages(t, d.dir)
	smaller := strings.NewReplacer("use: mnist", "use: mnist, path: mnist", "n: 1000", "n: 8",
		"time: 20000", "time: 20", "0.2, 0.4, 0.6, 0.8, ", "")
	d.write("test.yaml", smaller.Replace(string(must(experiments.Files.ReadFile("lpk-label-noise.yaml")))))
	_, stderr := d.finish(d.start("--on=slurm", "--memory=500M", "--out=out"), 0)
	if tasks, jobs := submitted(stderr); tasks != 5 || jobs != 7 {
		t.Errorf("%d jobs went in %d tasks", jobs, tasks)
	}
	d.wantTables("out", d.clean())
}

// scripted runs job.sh as its one job.
const scripted = `bounds: {job: {use: command, run_with: [sh, job.sh], columns: {x: int}}}`

const answer = `printf 'x\n1\n' >"$(sed 's/.*"output":"\([^"]*\)".*/\1/')"` + "\n"

func (d desk) starts() int {
	content, _ := os.ReadFile(d.path("starts"))
	return len(content)
}

func TestSlurmRetriesAndThenReportsTheLog(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", "echo >>starts\n[ $(wc -l <starts) = 1 ] && kill -9 $PPID\nscancel $SLURM_JOB_ID\nsleep 60\n")
	counts, stderr := d.finish(d.start("--on=slurm", "--memory=500M", "--retries=1"), 1)
	match := regexp.MustCompile(`2 times, last as CANCELLED: see (.*)`).FindStringSubmatch(stderr)
	if counts.Failed != 1 || d.starts() != 2 || match == nil {
		t.Fatalf("%d starts: %s", d.starts(), stderr)
	}
	must(os.Stat(match[1]))
}

func TestSlurmReportsAFailedJobOnce(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", "echo >>starts\necho out of ideas >&2\nexit 3\n")
	_, stderr := d.finish(d.start("--on=slurm", "--memory=500M"), 1)
	if d.starts() != 1 || !strings.Contains(stderr, "out of ideas") {
		t.Errorf("%d starts: %s", d.starts(), stderr)
	}
}

func TestSlurmShowsItsOwnRefusal(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", answer)
	_, stderr := d.finish(d.start("--on=slurm", "--partition=absent"), 1)
	if !strings.Contains(stderr, "invalid partition specified: absent") {
		t.Error(stderr)
	}
}

func TestSlurmCarriesOnAfterTheSubmitterIsKilled(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", "echo >>starts\nuntil [ -e go-on ]; do sleep 0.1; done\n"+answer)
	first := d.start("--on=slurm", "--memory=500M")
	d.await("the job to start", func() bool { return d.starts() == 1 })
	must(0, first.Process.Kill())
	d.finish(first, -1)

	second := d.watch("already queued", nil)
	d.write("go-on", "")
	if err := second.Wait(); err != nil || d.starts() != 1 || len(d.queued("all")) != 1 {
		t.Errorf("%v after %d starts in the tasks %v", err, d.starts(), d.queued("all"))
	}
}

func TestSlurmInterruptCancelsTheArrays(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", "echo >>starts\nsleep 600\n")
	command := d.start("--on=slurm", "--memory=500M")
	d.await("the job to start", func() bool { return d.starts() == 1 })
	must(0, command.Process.Signal(os.Interrupt))
	d.finish(command, 130)
	d.await("the cancellation", func() bool { return len(d.queued("cancelled")) == 1 })
}

// watch starts a run on Slurm, and waits until it has said something.
func (d desk) watch(words string, environment []string, args ...string) *exec.Cmd {
	command := d.command(append([]string{"run", "test.yaml", "--on=slurm", "--memory=500M"}, args...)...)
	log := must(os.Create(d.path("log")))
	defer log.Close()
	command.Stderr = log
	command.Env = append(command.Env, environment...)
	must(0, command.Start())
	d.await(words, func() bool { return strings.Contains(string(must(os.ReadFile(log.Name()))), words) })
	return command
}

func TestSlurmSaysWhyATaskCannotStart(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", answer)
	const warning = "ends a hold: reason="
	for reason, args := range map[string][]string{
		"Partition":       {"--partition=spare", "--time=2:00:00"}, // PartitionConfig at first, then PartitionTimeLimit
		"PartitionConfig": {"--cores=4000"},
		"JobHeldUser":     {"--sbatch=--hold"},
	} {
		command := d.watch(warning+reason, nil, args...)
		must(0, command.Process.Signal(os.Interrupt))
		_ = command.Wait()
	}
	if left := d.queued("pending"); len(left) > 0 {
		t.Errorf("%v are still queued", left)
	}
}

func TestSlurmPreemptionUsesNoRetry(t *testing.T) {
	needCluster(t) // and not in parallel, since it fills the node
	d := newDesk(t, scripted)
	d.write("job.sh", "echo >>starts\n[ -e go-on ] || sleep 600\n"+answer)
	command := d.start("--on=slurm", "--memory=500M", "--retries=0", "--partition=spare", "--sbatch=--exclusive")
	d.await("the job to start", func() bool { return d.starts() > 0 })
	d.write("go-on", "")
	must(exec.Command("sbatch", "--partition=main", "--mem=10M", "--output=/dev/null", "--wrap=true").Output())
	if _, stderr := d.finish(command, 0); !strings.Contains(stderr, "state=PREEMPTED") {
		t.Error(stderr)
	}
}

func TestSlurmLogsAreWhereTheMessageSays(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", "echo last words >/proc/$PPID/fd/2\nkill -9 $PPID\n")
	for _, cache := range []string{"plain", `100%j %%a\b`} {
		command := d.command("run", "test.yaml", "--on=slurm", "--memory=500M", "--retries=0", "--cache="+cache)
		command.Env = append(command.Env, "SBATCH_ERROR="+d.path("elsewhere"), "SBATCH_WAIT=1")
		must(0, command.Start())
		_, stderr := d.finish(command, 1)
		match := regexp.MustCompile(`last as FAILED.*: see (.*)`).FindStringSubmatch(stderr)
		if match == nil || !strings.Contains(string(must(os.ReadFile(match[1]))), "last words") {
			t.Error(stderr)
		}
	}
	if _, err := os.Stat(d.path("elsewhere")); err == nil {
		t.Error("Slurm's own remarks went to SBATCH_ERROR")
	}
}

func TestSlurmNamesTheFlagForTooLargeAnArray(t *testing.T) {
	d := onCluster(t, "sweep: {n: {range: 101}}\n"+strings.Replace(scripted, "columns", "params: $n, columns", 1))
	d.write("job.sh", answer)
	_, stderr := d.finish(d.start("--on=slurm", "--max-queued=101"), 1)
	if !strings.Contains(stderr, "set --max-queued") {
		t.Error(stderr)
	}
}

// farCluster wraps one of Slurm's commands, since --clusters needs an accounting database. Without that argument the
// command sees an empty cluster. sbatch accepts an array and then times out.
const farCluster = `#!/bin/sh
name=$(basename "$0") far=
for arg; do
  shift
  if [ "$arg" = --clusters=far ]; then far=yes; else set -- "$@" "$arg"; fi
done
[ "$far" ] || exit 0
[ $name = squeue ] && echo "CLUSTER: far"
PATH=${PATH#*:} $name "$@" || exit
[ $name = sbatch ] || exit 0
echo "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation" >&2
exit 1
`

func TestSlurmOnAnotherClusterThatTimesOut(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", "echo >>starts\nsleep 600\n")
	wrappers := t.TempDir()
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		// A child writes it: a file that this process had open during another test's fork could not be run.
		install := exec.Command("sh", "-c", `printf %s "$1" >"$2" && chmod +x "$2"`,
			"sh", farCluster, wrappers+"/"+name)
		must(install.Output())
	}
	d.write("site.yaml", "sbatch: [--clusters=far]\n")
	path := "PATH=" + wrappers + ":" + os.Getenv("PATH")
	first := d.watch("looking for the array", []string{path}, "--site=site.yaml")
	d.await("the job to start", func() bool { return d.starts() == 1 })
	must(0, first.Process.Kill())
	_ = first.Wait()

	second := d.watch("already queued", []string{path}, "--clusters=far")
	must(0, second.Process.Signal(os.Interrupt))
	_ = second.Wait()
	d.await("the cancellation", func() bool { return len(d.queued("cancelled")) == 1 })
	if all := d.queued("all"); len(all) != 1 {
		t.Errorf("the tasks are %v", all)
	}
}

func TestSlurmForceRecomputesAndLosesNothing(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", "echo >>starts\n[ -e die ] && kill -9 $PPID\n"+
		strings.Replace(answer, `1\n'`, `%s\n' $(wc -l <starts)`, 1))
	force := []string{"--on=slurm", "--memory=500M", "--retries=0", "--force=job"}
	d.run("--out=first")
	d.run(append(force, "--out=forced")...)
	if d.starts() != 2 || maps.Equal(d.tables("first"), d.tables("forced")) {
		t.Fatalf("%d starts, and the table is the old one", d.starts())
	}
	d.write("die", "")
	d.finish(d.start(force...), 1)
	if counts := d.run("--out=after"); counts.Cached != 1 || d.starts() != 3 {
		t.Errorf("%d starts: %+v", d.starts(), counts)
	}
	d.wantTables("after", d.tables("forced"))
}
