package datasets

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/dataset/datatest"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// archive packs one folder of the test images as a .tar.gz, after edit has changed them.
func archive(t testing.TB, folder string, edit func(name string, content []byte) []byte) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressed)
	for name, content := range datatest.Images(20) {
		if path.Dir(name) == folder {
			content = edit(name, content)
			err := w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
			if _, failed := w.Write(content); errors.Join(err, failed) != nil {
				t.Fatal(err, failed)
			}
		}
	}
	if err := errors.Join(w.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func unchanged(_ string, content []byte) []byte { return content }

func readImages(t testing.TB, kind *registry.Kind, packed []byte, normalize string) (*dataset.Dataset, error) {
	params, common := kind.NewParams(), imageParams{Classes: []string{"7", "1"}, Normalize: normalize}
	switch p := params.(type) {
	case *mnistParams:
		p.imageParams, p.Path = common, file(t, string(packed))
	case *cifarParams:
		p.imageParams, p.Path = common, file(t, string(packed))
	}
	if err := params.(registry.Checker).Check(); err != nil {
		t.Fatal(err)
	}
	d, err := kind.Run(newJob(t), params)
	return d.(*dataset.Dataset), err
}

func TestImageFormats(t *testing.T) {
	for _, c := range []struct {
		kind  *registry.Kind
		file  string
		start int // of image 1
	}{{MNIST, "mnist/train-images-idx3-ubyte", 16 + 64}, {CIFAR10, "cifar10/data_batch_1.bin", 3073 + 1}, {CIFAR100, "cifar100/train.bin", 3074 + 2}} {
		packed := archive(t, c.kind.Name, unchanged)
		d, err := readImages(t, c.kind, packed, "unit")
		if err != nil {
			t.Fatal(err)
		}
		train := data.Examples{Inputs: d.Inputs, Rows: d.Train.Rows}
		x := data.Matrix[float64](nil, train, 255)
		if want := datatest.Images(20)[c.file][c.start+5]; !slices.Equal(d.Train.Targets, []float64{0, 1, 0, 1}) || math.Abs(x.Data[5]-float64(want)) > 1e-9 {
			t.Errorf("%s: got the classes %v and the pixel %g, want %d", c.kind.Name, d.Train.Targets, x.Data[5], want)
		}
		d, _ = readImages(t, c.kind, packed, "standard")
		train.Inputs = d.Inputs
		if mean, deviation := stat.PopMeanStdDev(data.Matrix[float64](nil, train, 1).Data, nil); math.Abs(mean)+math.Abs(deviation-1) > 1e-9 {
			t.Errorf("%s: standardized to %g ± %g", c.kind.Name, mean, deviation)
		}

		cut := archive(t, c.kind.Name, func(name string, content []byte) []byte {
			if name == c.file {
				return content[:len(content)-1]
			}
			return content
		})
		for _, damaged := range [][]byte{cut, packed[:len(packed)/2], packed[:len(packed)-3]} {
			if _, err := readImages(t, c.kind, damaged, "unit"); err == nil || !strings.Contains(err.Error(), "rows.csv") {
				t.Errorf("%s: a cut-off file gave %v", c.kind.Name, err)
			}
		}
	}
}

func TestAHeaderThatClaimsTooMuch(t *testing.T) {
	packed := archive(t, "mnist", func(_ string, content []byte) []byte {
		content[4] = 0x7f
		return content
	})
	if _, err := readImages(t, MNIST, packed, "unit"); err == nil || !strings.Contains(err.Error(), "cut off") {
		t.Errorf("got %v", err)
	}
}

func TestDownloads(t *testing.T) {
	content, requests := []byte(strings.Repeat(clean, 9999)), 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests++
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(map[string][]byte{"/whole": content, "/cut": content[:100], "/other": bytes.ToUpper(content)}[r.URL.Path])
	}))
	defer server.Close()
	job, share := newJob(t), 0.0
	job.Progress = func(done float64) { share = done }
	for _, name := range []string{"/cut", "/other"} {
		_, err := fetch(job, server.URL+name, registry.Sum(content))
		if kept, _ := os.ReadDir(job.Downloads); err == nil || !strings.Contains(err.Error(), "by hand") || len(kept) > 0 {
			t.Errorf("%s: got %v, and kept %v", name, err, kept)
		}
	}
	for range 2 {
		if got, err := fetch(job, server.URL+"/whole", registry.Sum(content)); err != nil || !bytes.Equal(got, content) {
			t.Fatal(err)
		}
	}
	if requests != 3 || share != 1 {
		t.Errorf("made %d requests, and reported %g done", requests, share)
	}
}

func FuzzIDX(f *testing.F) {
	files := datatest.Images(2)
	f.Add(files["mnist/train-images-idx3-ubyte"], files["mnist/train-labels-idx1-ubyte"])
	f.Fuzz(func(t *testing.T, images, labels []byte) {
		kept, side, err := readIDXPair(map[string][]byte{"x-images-idx3-ubyte": images, "x-labels-idx1-ubyte": labels}, "x", [256]int{})
		if err == nil && len(kept.pixels) != len(kept.targets)*side*side {
			t.Fatal("the images and labels disagree")
		}
	})
}

func FuzzCIFAR(f *testing.F) {
	f.Add(archive(f, "cifar10", func(_ string, content []byte) []byte { return make([]byte, 3073) }))
	f.Add(make([]byte, 3073))
	f.Fuzz(func(t *testing.T, content []byte) {
		files, err := unpack(content, "archive", "*.bin")
		if err != nil {
			files = map[string][]byte{"data_batch_1.bin": content}
		}
		if kept, err := (cifar{classes: 10, labels: 1}).split(files, "data_batch_", [256]int{}); err == nil && len(kept.pixels) != 3072*len(kept.targets) {
			t.Fatal("the images and labels disagree")
		}
	})
}
