package datasets

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/stagetest"
)

// archive packs one folder of the test images as a .tar.gz, after edit has changed them.
func archive(t testing.TB, folder string, edit func(name string, content []byte) []byte) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressed)
	for name, content := range stagetest.Images(20) {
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
	params, common := kind.NewParams(), imageParams{Classes: []class{{"7"}, {"1"}}, Normalize: normalize}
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
	}{
		{MNIST, "mnist/train-images-idx3-ubyte", 16 + 64}, {CIFAR10, "cifar10/data_batch_1.bin", 3073 + 1}, {
			CIFAR100, "cifar100/train.bin", 3074 + 2,
		},
	} {
		packed := archive(t, c.kind.Name, unchanged)
		d, err := readImages(t, c.kind, packed, "unit")
		if err != nil {
			t.Fatal(err)
		}
		train := data.Examples{Inputs: d.Inputs, Rows: d.Train.Rows}
		x := data.Matrix[float64](nil, train, 255)
		if want := stagetest.Images(20)[c.file][c.start+5]; !slices.Equal(d.Train.Targets, []float64{0, 1, 0, 1}) ||
			math.Abs(x.Data[5]-float64(want)) > 1e-9 {
			t.Errorf("%s: got the classes %v and the pixel %g, want %d", c.kind.Name, d.Train.Targets, x.Data[5], want)
		}
		d, _ = readImages(t, c.kind, packed, "standard")
		train.Inputs = d.Inputs
		if mean, deviation := stat.PopMeanStdDev(data.Matrix[float64](nil, train, 1).Data,
			nil); math.Abs(mean)+math.Abs(deviation-1) > 1e-9 {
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

func TestAListOfLabelsIsOneClass(t *testing.T) {
	p := &cifarParams{
		imageParams: imageParams{Classes: []class{{"truck", "2"}, {"bird"}}}, layout: cifar{
			classes: 10, names: []string{2: "bird", 9: "truck"},
		},
	}
	wantError(t, p.Check(), "bird is there twice")
	p.Classes = []class{{"truck", "3"}, {"bird"}}
	if err := p.Check(); err != nil {
		t.Fatal(err)
	}
	classes := p.classOf()
	if got := fmt.Sprint(classes[:10], classNames(p.Classes)); got != "[-1 -1 0 1 -1 -1 -1 -1 -1 1] [2 3+9]" {
		t.Errorf("got %s", got)
	}
	if written, _ := json.Marshal(p.Classes); string(written) != `["2",["3","9"]]` {
		t.Errorf("a lock file would have %s", written)
	}
}

func FuzzIDX(f *testing.F) {
	files := stagetest.Images(2)
	f.Add(files["mnist/train-images-idx3-ubyte"], files["mnist/train-labels-idx1-ubyte"])
	f.Fuzz(func(t *testing.T, images, labels []byte) {
		kept, side, err := readIDXPair(map[string][]byte{"x-images-idx3-ubyte": images, "x-labels-idx1-ubyte": labels},
			"x", [256]int{})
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
		var kept images
		err = cifar{classes: 10, labelBytes: 1}.readSplit(&kept, files, "data_batch_", classMap{})
		if err == nil && len(kept.pixels) != 3072*len(kept.targets) {
			t.Fatal("the images and labels disagree")
		}
	})
}
