package datasets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// patience is how long a download may stall, and the longest that a server can make it wait.
const patience = time.Minute

// pauses are the waits before the further attempts at a download.
var pauses = []time.Duration{time.Second / 2, time.Second, 3 * time.Second}

// fetch returns a file with a known digest, from the cache or else from its address.
func fetch(job *registry.Job, url string, digest registry.Digest) ([]byte, error) {
	job.NoteFetched(path.Base(url), digest)
	kept := filepath.Join(job.Downloads, string(digest))
	content, err := os.ReadFile(kept)
	if err == nil && registry.Sum(content) == digest {
		return content, nil
	}
	job.Log.Info("downloading", "url", url)
	content, err = downloadWithRetries(job, url, digest)
	if err != nil {
		return nil, fmt.Errorf("cannot download %s: %w; get the file by hand, and name it in this dataset's path", url, err)
	}
	if err := os.MkdirAll(job.Downloads, 0o777); err != nil {
		return nil, err
	}
	return content, results.WriteFile(kept, content)
}

// A setback is a failure that another attempt may not meet.
type setback struct {
	error
	wait time.Duration // that the server asked for
}

// downloadWithRetries tries a download again after each setback, until the pauses run out.
func downloadWithRetries(job *registry.Job, url string, digest registry.Digest) ([]byte, error) {
	for attempt := 0; ; attempt++ {
		content, err := download(job, url, digest)
		failure, isSetback := errors.AsType[setback](err)
		if !isSetback || job.Context.Err() != nil {
			return content, err
		}
		if attempt == len(pauses) {
			return nil, fmt.Errorf("%w, after %d attempts", err, attempt+1)
		}
		pause := min(patience, max(pauses[attempt], failure.wait))
		job.Log.Warn("trying the download again", "url", url, "in", pause, "because", err)
		select {
		case <-time.After(pause):
		case <-job.Context.Done():
			return nil, job.Context.Err()
		}
	}
}

func download(job *registry.Job, url string, digest registry.Digest) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(job.Context)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(errors.New("no data came for a minute")) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // Otherwise a .gz file might arrive expanded.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, setback{error: err}
	}
	defer func() { _ = response.Body.Close() }()
	if err := checkResponse(response); err != nil {
		return nil, err
	}
	content, err := readBody(response, func(received int) {
		stalled.Reset(patience)
		if response.ContentLength > 0 {
			job.Progress(float64(received) / float64(response.ContentLength))
		}
	})
	if err != nil {
		return nil, err
	}
	return content, checkDigest(response, content, digest)
}

// progressBytes is how much of a download comes between two reports. Even a slow line brings it within patience.
const progressBytes = 64 << 10

// readBody reports the bytes received so far as they come.
func readBody(response *http.Response, report func(received int)) ([]byte, error) {
	var content bytes.Buffer
	body := sheet.Limit(response.Body)
	for {
		_, err := io.CopyN(&content, body, progressBytes)
		report(content.Len())
		switch {
		case errors.Is(err, io.EOF):
			return content.Bytes(), nil
		case errors.Is(err, sheet.ErrTooLarge):
			return nil, err
		case err != nil:
			return nil, setback{error: fmt.Errorf("it was cut short: %w", err)}
		}
	}
}

func checkResponse(response *http.Response) error {
	status := response.StatusCode
	isBusy := status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	switch {
	case isBusy || status >= http.StatusInternalServerError:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // A date here gets the usual pause.
		return setback{errors.New(response.Status), time.Duration(seconds) * time.Second}
	case status != http.StatusOK:
		return errors.New(response.Status)
	case response.ContentLength > sheet.MaxBytes:
		return sheet.ErrTooLarge
	}
	return nil
}

// checkDigest calls a wrong digest a setback only where the response does not mark its end, and so may be cut short.
func checkDigest(response *http.Response, content []byte, want registry.Digest) error {
	got := registry.Sum(content)
	if got == want {
		return nil
	}
	err := fmt.Errorf("its SHA-256 is %s, not %s", got, want)
	endIsUnmarked := response.ContentLength < 0 && response.TransferEncoding == nil && response.ProtoMajor == 1
	if endIsUnmarked {
		return setback{error: err}
	}
	return err
}
