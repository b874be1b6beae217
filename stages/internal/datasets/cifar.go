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
		classes: 10, labelBytes: 1, digest: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
		names: []string{"airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"},
		train: "data_batch_", test: "test_batch.bin",
	}.define("classes: [cat, dog], path: cifar10")
	CIFAR100 = cifar{
		classes: 100, labelBytes: 2, digest: "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
		train: "train.bin", test: "test.bin",
	}.define("classes: [3, 5], normalize: standard, path: cifar100")
)

// A cifar is one of the two binary layouts. A record is its label bytes, the last of which counts, and then an image.
type cifar struct {
	classes, labelBytes int
	names               []string        // of the classes, if a spec may use them
	digest              registry.Digest // of the download
	train, test         string          // how the names of their files start
}

var cifarShape = data.Shape{Planes: 3, Height: 32, Width: 32}

// cifarFiles is the pattern in the tag of cifarParams.Path.
const cifarFiles = "*.bin"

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
	facts := p.facts(cifarShape.Planes)
	facts.Shape = cifarShape
	facts.Width = cifarShape.Size()
	return facts
}

func (c cifar) read(job *registry.Job, p *cifarParams) (*dataset.Dataset, []dataset.Description, error) {
	files, origin, err := c.files(job, p.Path)
	if err != nil {
		return nil, nil, err
	}
	classOf := p.classOf()
	set := imageSet{planes: cifarShape.Planes, side: cifarShape.Width}
	// There is room for the test images too, which will join the training ones.
	set.train.pixels = registry.Allocate[byte](c.countKept(files, classOf) * cifarShape.Size())[:0]
	if err := c.readSplit(&set.train, files, c.train, classOf); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", origin, err)
	}
	if err := c.readSplit(&set.test, files, c.test, classOf); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", origin, err)
	}
	return p.dataset(job, set)
}

// files returns the user's own copy or else the download, and its path or address for messages.
func (c cifar) files(job *registry.Job, own *registry.File) (files namedFiles, origin string, err error) {
	if own != nil {
		files, err = members(job, *own, cifarFiles)
		return files, own.Path, err
	}
	url := fmt.Sprintf("https://www.cs.toronto.edu/~kriz/cifar-%d-binary.tar.gz", c.classes)
	archive, err := fetch(job, url, c.digest)
	if err != nil {
		return nil, url, err
	}
	files, err = unpack(archive, url, cifarFiles)
	return files, url, err
}

func (c cifar) recordSize() int { return c.labelBytes + cifarShape.Size() }

// countKept counts the images of the chosen classes in all the files.
func (c cifar) countKept(files namedFiles, classOf classMap) (count int) {
	for _, content := range files {
		for at := c.labelBytes - 1; at < len(content); at += c.recordSize() {
			if classOf[content[at]] != leftOut {
				count++
			}
		}
	}
	return count
}

// readSplit adds the images of the files whose names have a prefix, in the order of those names.
func (c cifar) readSplit(split *images, files namedFiles, prefix string, classOf classMap) error {
	isOther := func(name string) bool { return !strings.HasPrefix(name, prefix) }
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), isOther)
	if len(names) == 0 {
		return fmt.Errorf("%s* is missing: this needs the binary version of CIFAR-%d, not the Python one",
			prefix, c.classes)
	}
	size := c.recordSize()
	for _, name := range names {
		content := files[name]
		if len(content) == 0 || len(content)%size != 0 {
			return fmt.Errorf("%s is cut off: its %d bytes are not whole records of %d", name, len(content), size)
		}
		for record := range slices.Chunk(content, size) {
			label := record[c.labelBytes-1]
			if int(label) >= c.classes {
				return fmt.Errorf("%s has the label %d, and the classes are 0 to %d", name, label, c.classes-1)
			}
			split.add(record[c.labelBytes:], classOf[label])
		}
	}
	return nil
}
