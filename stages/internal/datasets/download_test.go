package datasets

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/boundlab/boundlab/registry"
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

func TestMNISTFallsBackOnItsMirror(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the failing go command is a shell script")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho '{\"Error\": \"no proxy\"}'; exit 1"),
		0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	url, _ := serve(t, served, "absent whole")
	replace(t, &mnistMirror, url)
	replace(t, &mnistDigests, map[string]registry.Digest{"images": registry.Sum(served)})
	_, err := new(mnistParams).files(newJob(t))
	wantError(t, err, "no proxy, and cannot download")
	if files, err := new(mnistParams).files(newJob(t)); err != nil || !bytes.Equal(files["images"], served) {
		t.Errorf("got %v", err)
	}
}
