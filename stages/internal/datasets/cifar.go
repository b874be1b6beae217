package datasets

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// CIFAR10 and CIFAR100 read colour images of 32 × 32 pixels.
var (
	CIFAR10 = cifar{
		classes: 10, labels: 1, digest: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
		names: []string{"airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"},
		train: "data_batch_", test: "test_batch.bin",
	}.define("classes: [cat, dog], path: cifar10")
	CIFAR100 = cifar{
		classes: 100, labels: 2, digest: "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
		train: "train.bin", test: "test.bin",
	}.define("classes: [3, 5], normalize: standard, path: cifar100")
)

// A cifar is one of the two binary layouts. A record is its label bytes, the last of which counts, and three planes.
type cifar struct {
	classes, labels int
	names           []string
	digest          registry.Digest
	train, test     string // how the names of their files start
}

const cifarSide = 32

type cifarParams struct {
	imageParams
	Path *registry.File `param:"path" match:"*.bin" doc:"Your own copy of the binary version: its archive, or the folder of .bin files."`

	layout cifar
}

func (c cifar) define(example string) *registry.Kind {
	return registry.DefineValue(registry.About{
		Section: registry.Datasets, Name: fmt.Sprint("cifar", c.classes), Downloads: true, Example: example,
		Doc: fmt.Sprintf("Small colour images in %d classes (Krizhevsky, 2009). Without a path it downloads about 170 MB, "+
			"once, and checks the digest.", c.classes),
	}, cifarParams{imageParams: imageDefaults, layout: c}, c.read)
}

func (p *cifarParams) Check() error { return p.settle(p.layout.classes, p.layout.names) }

func (p *cifarParams) Facts() dataset.Facts {
	facts := p.facts(3)
	facts.Shape = data.Shape{Planes: 3, Height: cifarSide, Width: cifarSide}
	facts.Width = facts.Shape.Size()
	return facts
}

func (c cifar) read(job *registry.Job, p *cifarParams) (*dataset.Dataset, []dataset.Description, error) {
	origin, files, err := c.files(job, p.Path)
	if err != nil {
		return nil, nil, err
	}
	train, err := c.split(files, c.train, p.classOf())
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", origin, err)
	}
	test, err := c.split(files, c.test, p.classOf())
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", origin, err)
	}
	return p.dataset(job, train, test, 3, cifarSide)
}

func (c cifar) files(job *registry.Job, own *registry.File) (origin string, files map[string][]byte, err error) {
	if own != nil {
		files, err = members(*own, "*.bin")
		return own.Path, files, err
	}
	origin = fmt.Sprintf("https://www.cs.toronto.edu/~kriz/cifar-%d-binary.tar.gz", c.classes)
	archive, err := fetch(job, origin, c.digest)
	if err == nil {
		files, err = unpack(archive, origin, "*.bin")
	}
	return origin, files, err
}

func (c cifar) split(files map[string][]byte, prefix string, classOf [256]int) (kept images, err error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		return !strings.HasPrefix(name, prefix)
	})
	if len(names) == 0 {
		return kept, fmt.Errorf("%s* is missing: this needs the binary version of CIFAR-%d, not the Python one",
			prefix, c.classes)
	}
	size := c.labels + 3*cifarSide*cifarSide
	room := 0 // for the test images too, which will join these
	for _, content := range files {
		for at := c.labels - 1; at < len(content) && prefix == c.train; at += size {
			room += size * min(1, classOf[content[at]]+1)
		}
	}
	kept.pixels = make([]byte, 0, room)
	for _, name := range names {
		if length := len(files[name]); length == 0 || length%size != 0 {
			return kept, fmt.Errorf("%s is cut off: its %d bytes are not whole records of %d", name, length, size)
		}
		for record := range slices.Chunk(files[name], size) {
			label := record[c.labels-1]
			if int(label) >= c.classes {
				return kept, fmt.Errorf("%s has the label %d, and the classes are 0 to %d", name, label, c.classes-1)
			}
			kept.add(record[c.labels:], classOf[label])
		}
	}
	return kept, nil
}
