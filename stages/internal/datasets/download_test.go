package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/stagetest"
)

// replace changes a package variable for one test.
func replace[T any](t *testing.T, variable *T, value T) {
	usual := *variable
	*variable = value
	t.Cleanup(func() { *variable = usual })
}

// serve answers each request as the next word of a script says, and then as its last does.
func serve(t *testing.T, content []byte, script string) (url string, requests *atomic.Int64) {
	replace(t, &pauses, make([]time.Duration, len(pauses)))
	answers, requests := strings.Fields(script), new(atomic.Int64)
	statuses := map[string]int{
		"busy": http.StatusTooManyRequests, "broken": http.StatusBadGateway, "absent": http.StatusNotFound,
	}
	bodies := map[string][]byte{"whole": content, "cut": content[:100], "other": bytes.ToUpper(content)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answer := answers[min(int(requests.Add(1)), len(answers))-1]
		if status, fails := statuses[answer]; fails {
			w.WriteHeader(status)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(bodies[answer])
	}))
	t.Cleanup(server.Close)
	return server.URL + "/", requests
}

var served = []byte(strings.Repeat(clean, 9999))

func TestADownloadIsTriedAgainAndKept(t *testing.T) {
	url, requests := serve(t, served, "busy broken cut whole")
	job, share := newJob(t), 0.0
	job.Progress = func(done float64) { share = done }
	for range 2 {
		if got, err := fetch(job, url, registry.Sum(served)); err != nil || !bytes.Equal(got, served) {
			t.Fatal(err)
		}
	}
	if requests.Load() != 4 || share != 1 {
		t.Errorf("made %d requests, and reported %g done", requests.Load(), share)
	}
}

func TestAFailedDownloadKeepsNothing(t *testing.T) {
	for script, attempts := range map[string]int64{"cut": 4, "busy": 4, "broken": 4, "absent": 1, "other": 1} {
		url, requests := serve(t, served, script)
		job := newJob(t)
		_, err := fetch(job, url, registry.Sum(served))
		wantError(t, err, "by hand")
		if kept, _ := os.ReadDir(job.Downloads); len(kept) > 0 || requests.Load() != attempts {
			t.Errorf("%s: made %d requests, and kept %v", script, requests.Load(), kept)
		}
	}
}

// withGo puts in place of the go command one that prints a reply.
func withGo(t *testing.T, reply string) {
	if runtime.GOOS == "windows" {
		t.Skip("the go command here is a shell script")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho '"+reply+"'"), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
}

// withTinyMNIST makes some test images the originals, and returns a module's folder and a mirror's that have them.
func withTinyMNIST(t *testing.T) (module, mirror string) {
	module, mirror = t.TempDir(), t.TempDir()
	digests := map[string]registry.Digest{}
	for name, content := range stagetest.Images(20) {
		name, isMNIST := strings.CutPrefix(name, "mnist/")
		if !isMNIST {
			continue
		}
		digests[name] = registry.Sum(content)
		err := errors.Join(os.MkdirAll(filepath.Join(module, "data"), 0o777),
			os.WriteFile(filepath.Join(module, "data", name), content, 0o666),
			os.WriteFile(filepath.Join(mirror, name), content, 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(http.FileServer(http.Dir(mirror)))
	t.Cleanup(server.Close)
	replace(t, &mnistMirror, server.URL+"/")
	replace(t, &mnistDigests, digests)
	return module, mirror
}

func TestMNISTComesFromItsModuleOrElseItsMirror(t *testing.T) {
	const name = "train-images-idx3-ubyte"
	module, mirror := withTinyMNIST(t)
	p := &mnistParams{imageParams: imageDefaults}
	if err := p.Check(); err != nil {
		t.Fatal(err)
	}
	original := stagetest.Images(20)["mnist/"+name]
	wantOriginal := func(how string) {
		set, err := p.readOriginal(newJob(t))
		if err != nil || !bytes.Equal(set.train.pixels, original[16:]) {
			t.Errorf("%s: got other pixels, or %v", how, err)
		}
	}
	withGo(t, `{"Error": "no proxy"}`)
	wantOriginal("without the module")

	withGo(t, fmt.Sprintf(`{"Dir": %q}`, module))
	altered := slices.Concat(original[:len(original)-1], []byte{^original[len(original)-1]})
	if err := os.WriteFile(filepath.Join(module, "data", name), altered, 0o666); err != nil {
		t.Fatal(err)
	}
	wantOriginal("with a pixel of the module changed")

	if err := os.Remove(filepath.Join(mirror, name)); err != nil {
		t.Fatal(err)
	}
	_, err := p.readOriginal(newJob(t))
	wantError(t, err, "is not the original file, and cannot download")

	if err := os.WriteFile(filepath.Join(module, "data", name), original, 0o666); err != nil {
		t.Fatal(err)
	}
	wantOriginal("without the mirror")
}
