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
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// patience is how long a download may stall.
const patience = time.Minute

// fetch returns a file with a known digest, from the cache or else from its address.
func fetch(job *registry.Job, url string, digest registry.Digest) ([]byte, error) {
	job.NoteFetched(path.Base(url), digest)
	kept := filepath.Join(job.Downloads, string(digest))
	if content, err := os.ReadFile(kept); err == nil && registry.Sum(content) == digest {
		return content, nil
	}
	job.Log.Info("downloading", "url", url)
	content, err := download(job, url)
	if got := registry.Sum(content); err == nil && got != digest {
		err = fmt.Errorf("its SHA-256 is %s, not %s", got, digest)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot download %s: %w; get the file by hand, and name it in this dataset's path", url, err)
	}
	if err := os.MkdirAll(job.Downloads, 0o777); err != nil {
		return nil, err
	}
	return content, results.WriteFile(kept, content)
}

func download(job *registry.Job, url string) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(job.Context)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(errors.New("no data came for a minute")) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // or a .gz file might arrive expanded
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	var content bytes.Buffer
	for body := limited(response.Body); err == nil; {
		_, err = io.CopyN(&content, body, 1<<16)
		if stalled.Reset(patience); response.ContentLength > 0 {
			job.Progress(float64(content.Len()) / float64(response.ContentLength))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return content.Bytes(), err
}
