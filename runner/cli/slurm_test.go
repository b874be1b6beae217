//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/experiments"
	"github.com/boundlab/boundlab/stages/dataset/datatest"
)

// onCluster skips the test unless .ci/with-slurm has started a cluster for it, so that no test submits to a real one.
func onCluster(t *testing.T, spec string) desk {
	if os.Getenv("BOUNDLAB_TEST_SLURM") == "" {
		fmt.Printf("%s is skipped: run the tests under .ci/with-slurm\n", t.Name())
		t.SkipNow()
	}
	t.Parallel()
	return newDesk(t, spec)
}

// queued lists this desk's tasks in the given states.
func (d desk) queued(states string) (ids []string) {
	for line := range strings.Lines(string(must(exec.Command("squeue", "--array", "--noheader", "--states="+states, "--format=%i %Z").Output()))) {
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
	datatest.WriteImages(t, d.dir)
	d.write("test.yaml", strings.NewReplacer("use: mnist", "use: mnist, path: mnist", "n: 1000", "n: 20", "time: 20000", "time: 20",
		"0.2, 0.4, 0.6, 0.8, ", "").Replace(string(must(experiments.Files.ReadFile("lpk-label-noise.yaml")))))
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
	if _, stderr := d.finish(d.start("--on=slurm", "--memory=500M"), 1); d.starts() != 1 || !strings.Contains(stderr, "out of ideas") {
		t.Errorf("%d starts: %s", d.starts(), stderr)
	}
}

func TestSlurmShowsItsOwnRefusal(t *testing.T) {
	d := onCluster(t, scripted)
	d.write("job.sh", answer)
	if _, stderr := d.finish(d.start("--on=slurm", "--partition=absent"), 1); !strings.Contains(stderr, "invalid partition specified: absent") {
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

	second := d.command("run", "test.yaml", "--on=slurm", "--memory=500M")
	second.Stderr = must(os.Create(d.path("log")))
	must(0, second.Start())
	d.await("the adoption", func() bool { return strings.Contains(string(must(os.ReadFile(d.path("log")))), "already queued") })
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
