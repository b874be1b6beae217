//go:build unix

package cli_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/boundlab/boundlab/runner/internal/remote/remotetest"
)

// Its datasets are large values, and all else is small.
const shareable = `
sweep: {seed: {range: 3}}
datasets:
  curve: {use: function, name: booth, n: 5000, n_test: 50, seed: $seed, amplitude: 0.01}
  part: {use: sample, from: curve, n: 20}
models: {net: {use: mlp, hidden: [8]}}
solvers: {flow: {use: gradient_flow, model: net, data: part, loss: squared, time: 5, checkpoints: 3}}
analyses: {mean: {use: summarize, from: flow, over: [seed]}}
plots: {loss: {use: line, from: flow, x: t, y: train_loss, color: seed}}
`

const addedBound = "--set=bounds={lpk: {use: loss_path_kernel, run: flow, resamples: 3}}"

// newAuthor has run a spec, and has a remote for it on the S3 server.
func newAuthor(t *testing.T, spec string) (desk, *remotetest.Gateway) {
	gateway := remotetest.NewGateway(t)
	t.Parallel()
	d := newDesk(t, spec)
	d.run("--out=out")
	d.env = append(gateway.Env, "BOUNDLAB_REMOTE="+gateway.Remote)
	return d, gateway
}

// colleague has the same spec and remote, and an empty cache.
func (d desk) colleague(variables ...string) desk {
	other := desk{T: d.T, dir: d.TempDir(), env: slices.Concat(d.env, variables)}
	other.write("test.yaml", string(must(os.ReadFile(d.path("test.yaml")))))
	return other
}

func (d desk) startPush() *exec.Cmd {
	command := d.command("cache", "push", "test.yaml")
	must(0, command.Start())
	return command
}

func (d desk) push() string {
	d.Helper()
	command := d.startPush()
	d.finish(command, 0)
	return command.Stdout.(*bytes.Buffer).String()
}

// wantShared checks that a new colleague runs no job, meets no damage, and gets this desk's tables.
func (d desk) wantShared() {
	d.Helper()
	other := d.colleague()
	counts, stderr := other.finish(other.start("--out=out"), 0)
	if counts.Ran != 0 || strings.Contains(stderr, "WARN") {
		d.Fatalf("a colleague has %+v\n%s", counts, stderr)
	}
	other.wantTables("out", d.tables("out"))
}

// wantNoCredentials searches some output, and every file on the desk.
func (d desk) wantNoCredentials(output string) {
	d.Helper()
	credentials := regexp.MustCompile(remotetest.KeyID + "|" + remotetest.Secret)
	if credentials.MatchString(output) {
		d.Errorf("credentials are in %s", output)
	}
	must(0, filepath.WalkDir(d.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && credentials.Match(must(os.ReadFile(path))) {
			d.Errorf("credentials are in %s", path)
		}
		return err
	}))
}

func TestAColleagueRunsNothingThroughS3(t *testing.T) {
	author, gateway := newAuthor(t, shareable)
	var values sync.Map
	var valuesFetched atomic.Int64
	gateway.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && gateway.Puts.Load() <= 3 { // The values go first.
			values.Store(r.URL.Path, true)
		} else if _, isValue := values.Load(r.URL.Path); isValue {
			valuesFetched.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	if said := author.push(); !strings.Contains(said, "12 results and 3 large values") {
		t.Error(said)
	}
	puts := gateway.Puts.Load()
	if said := author.push(); gateway.Puts.Load() != puts || !strings.Contains(said, "Uploaded nothing") {
		t.Errorf("a second push made %d uploads: %s", gateway.Puts.Load()-puts, said)
	}

	reader := author.colleague("BOUNDLAB_KERNELS=portable")
	counts, stderr := reader.finish(reader.start("--out=out", "--log-level=trace"), 0)
	if counts.Ran != 0 || valuesFetched.Load() != 0 {
		t.Errorf("%+v, and %d large values were fetched", counts, valuesFetched.Load())
	}
	reader.wantTables("out", author.tables("out"))

	requests := gateway.Requests.Load()
	if reader.run("--out=out").Ran != 0 || gateway.Requests.Load() != requests {
		t.Error("a warm run asked the remote, or computed")
	}
	if counts := reader.run("--out=out", addedBound); counts.Ran != 3 || valuesFetched.Load() != 3 {
		t.Errorf("with a bound: %+v, and %d large values were fetched", counts, valuesFetched.Load())
	}
	must(0, reader.command("lock", "test.yaml").Run())
	reader.wantNoCredentials(stderr)

	requests = gateway.Requests.Load()
	verify := author.colleague().command("verify", reader.path("test.yaml"))
	if verify.Run() != nil || gateway.Requests.Load() != requests {
		t.Error("verify failed, or asked the remote")
	}
}

const manyFits = `
sweep: {seed: {range: 1200}}
datasets: {data: {use: function, name: booth, n: 30, n_test: 20, seed: $seed}}
models: {kernel: {use: gaussian}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: data, lambda: 0.001}}
`

func TestTwoPushesAtOnceThroughS3(t *testing.T) {
	author, gateway := newAuthor(t, manyFits)
	other := author.colleague()
	other.run("--remote=")
	// Neither may upload until both have found the remote empty.
	var looked sync.WaitGroup
	looked.Add(2)
	var listings atomic.Int64
	gateway.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut {
			looked.Wait()
		}
		server.ServeHTTP(w, r)
		if strings.HasSuffix(r.URL.Query().Get("prefix"), "/indexes/") && listings.Add(1) <= 2 {
			looked.Done()
		}
	})
	for _, push := range []*exec.Cmd{author.startPush(), other.startPush()} {
		author.finish(push, 0)
		if said := push.Stdout.(*bytes.Buffer).String(); !strings.Contains(said, "2,401 results") {
			t.Error(said)
		}
	}
	author.wantShared()
	if said := author.push() + other.push(); strings.Count(said, "Uploaded nothing") != 2 {
		t.Error(said)
	}
	if requests := gateway.Requests.Load(); requests > 100 {
		t.Errorf("all that took %d requests", requests)
	}
}

// A push has five objects to upload, and is killed before each in turn.
func TestAKilledPushThroughS3(t *testing.T) {
	author, gateway := newAuthor(t, shareable)
	for stored := range int64(5) {
		author.env = append(author.env, fmt.Sprintf("BOUNDLAB_REMOTE=%s/%d", gateway.Remote, stored))
		var admitted, arrived atomic.Int64
		var held atomic.Bool
		killed := make(chan struct{})
		gateway.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodPut && admitted.Add(1) > stored {
				held.Store(true)
				<-killed
				return
			}
			server.ServeHTTP(w, r)
			if r.Method == http.MethodPut {
				arrived.Add(1)
			}
		})
		push := author.startPush()
		author.await("the upload to be held", func() bool { return held.Load() && arrived.Load() == stored })
		must(0, push.Process.Kill())
		_ = push.Wait()
		close(killed)
		gateway.SetFault(nil)

		reader := author.colleague()
		if _, stderr := reader.finish(reader.start("--out=out"), 0); strings.Contains(stderr, "WARN") {
			t.Errorf("after %d objects: %s", stored, stderr)
		}
		reader.wantTables("out", author.tables("out"))
		if said := author.push(); !strings.Contains(said, fmt.Sprint(max(3-stored, 0), " large value")) {
			t.Errorf("after %d objects: %s", stored, said)
		}
		author.wantShared()
	}
}

func TestRefusalsThroughS3(t *testing.T) {
	author, gateway := newAuthor(t, shareable)
	for variables, want := range map[string]string{
		"AWS_SECRET_ACCESS_KEY=" + remotetest.Secret + "2": "credentials from the AWS_* variables are wrong",
		"AWS_ACCESS_KEY_ID=" + remotetest.KeyID + "2":      "credentials from the AWS_* variables are wrong",
		"AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY=":        "no credentials were found",
		"BOUNDLAB_REMOTE=s3://absent/prefix":               "has no bucket absent",
	} {
		reader := author.colleague(strings.Fields(variables)...)
		pusher := desk{T: t, dir: author.dir, env: reader.env}
		for _, command := range []*exec.Cmd{pusher.startPush(), reader.start("--log-level=trace")} {
			_, stderr := reader.finish(command, 1)
			if !strings.Contains(stderr, want) || len(reader.entries()) > 0 {
				t.Errorf("%s: %d jobs ran, and it said %s", variables, len(reader.entries()), stderr)
			}
			reader.wantNoCredentials(stderr)
		}
	}
	if gateway.Puts.Load() > 0 {
		t.Error("something was uploaded")
	}
}

// The tables have been fetched when the server goes, and the bound needs values that have not.
func TestAnOutageInMidRunThroughS3(t *testing.T) {
	for want, fail := range map[string]http.HandlerFunc{
		"cannot reach": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"answered 503": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
	} {
		t.Run(want, func(t *testing.T) {
			author, gateway := newAuthor(t, shareable)
			author.push()
			var objects atomic.Int64
			gateway.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if objects.Load() == 2 { // the index and the pack
					fail(w, r)
					return
				}
				if r.URL.RawQuery == "" {
					objects.Add(1)
				}
				server.ServeHTTP(w, r)
			})
			reader := author.colleague()
			_, stderr := reader.finish(reader.start("--out=out", addedBound), 1)
			if !strings.Contains(stderr, want) || strings.Contains(stderr, "WARN") || len(reader.tables("out")) > 0 {
				t.Errorf("it wrote %d tables, and said %s", len(reader.tables("out")), stderr)
			}
			gateway.SetFault(nil)
			if counts := reader.run("--out=out", addedBound); counts.Ran != 3 {
				t.Errorf("afterwards: %+v", counts)
			}
		})
	}
}

func TestSlurmTasksFetchThroughS3(t *testing.T) {
	needCluster(t)
	author, gateway := newAuthor(t, shareable)
	author.push()
	reader := author.colleague()
	var plans atomic.Int64
	gateway.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		for _, path := range must(filepath.Glob(reader.path("cache/slurm/*/*/plan.json"))) {
			plans.Add(1)
			if bytes.Contains(must(os.ReadFile(path)), []byte(remotetest.Secret)) {
				t.Error("the secret is in the plan")
			}
		}
		server.ServeHTTP(w, r)
	})
	counts, stderr := reader.finish(reader.start("--on=slurm", "--memory=500M", "--out=out", addedBound), 0)
	if _, jobs := submitted(stderr); jobs != 3 || counts.Ran != 3 || plans.Load() == 0 {
		t.Errorf("%+v, with %d requests from tasks\n%s", counts, plans.Load(), stderr)
	}
	author.run("--out=out", addedBound)
	reader.wantTables("out", author.tables("out"))
}

// The task finds the run damaged and trains it again, under other kernels, so the run may have to start over.
func TestSlurmTasksRecomputeWhatIsDamaged(t *testing.T) {
	oneLargeRun := strings.NewReplacer("range: 3", "range: 1", "[8]", "[90, 90]", "time: 5", "time: 0.1")
	author := onCluster(t, oneLargeRun.Replace(shareable))
	author.env = []string{"BOUNDLAB_REMOTE=" + t.TempDir()}
	author.run("--out=out")
	author.push()
	shared := strings.TrimPrefix(author.env[0], "BOUNDLAB_REMOTE=")
	for _, path := range must(filepath.Glob(shared + "/boundlab-1/blobs/*/*/*")) {
		if !bytes.Contains(must(os.ReadFile(path)), []byte("(section)")) { // A pack has the lines of keys.
			must(0, os.Remove(path))
		}
	}
	reader := author.colleague("BOUNDLAB_KERNELS=portable")
	_, stderr := reader.finish(reader.start("--on=slurm", "--memory=500M", "--out=out", addedBound), 0)
	if !strings.Contains(stderr, "damaged or missing") {
		t.Error(stderr)
	}
	reader.run("--remote=", "--cache=clean-cache", "--out=clean", addedBound)
	reader.wantTables("out", reader.tables("clean"))
}
