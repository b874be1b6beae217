package datasets

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// This file reads MNIST's format. A file is a magic number, the size of each dimension, and then the values.

const (
	// idxOfBytes is the magic number of a file of bytes, less its count of dimensions.
	idxOfBytes = 0x800
	// idxClasses counts the digits, and the classes of MNIST's look-alikes.
	idxClasses = 10
	// largestSide and largestRoom bound what is allocated on a header's word. The second is in bytes.
	largestSide = 1024
	largestRoom = 64 << 20
)

// An idxFile is one whose header has been read.
type idxFile struct {
	name  string
	sizes []uint32
	body  io.Reader
}

// openIDX finds a file under any of the names that copies of MNIST give it, and checks its header.
func openIDX(files namedFiles, stem string, dimensions int) (idxFile, error) {
	dashed := fmt.Sprintf("%s-idx%d-ubyte", stem, dimensions)
	dotted := strings.Replace(dashed, "-idx", ".idx", 1)
	names := []string{dashed, dashed + ".gz", dotted, dotted + ".gz"}
	at := slices.IndexFunc(names, func(name string) bool { return files[name] != nil })
	if at < 0 {
		return idxFile{}, fmt.Errorf("%s is missing", dashed)
	}
	name := names[at]
	header := make([]uint32, 1+dimensions)
	body, err := sheet.Expand(files[name])
	if err == nil {
		err = binary.Read(body, binary.BigEndian, header)
	}
	if err != nil || header[0] != uint32(idxOfBytes+dimensions) {
		return idxFile{}, fmt.Errorf("%s does not start as an IDX file of bytes does", name)
	}
	return idxFile{name: name, sizes: header[1:], body: body}, nil
}

func (f idxFile) cutOff(found int, things string) error {
	return fmt.Errorf("%s is cut off or damaged: it holds %d of its %d %s", f.name, found, f.sizes[0], things)
}

// readIDXPair reads the labels and the images of a split, and returns the side of those too.
func readIDXPair(files namedFiles, split string, classOf classMap) (kept images, side int, err error) {
	labels, err := readIDXLabels(files, split)
	if err != nil {
		return images{}, 0, err
	}
	file, err := openIDX(files, split+"-images", 3)
	if err != nil {
		return images{}, 0, err
	}
	count, height, width := file.sizes[0], file.sizes[1], file.sizes[2]
	if count != uint32(len(labels)) || height != width || width < 1 || width > largestSide {
		return images{}, 0, fmt.Errorf("%s claims %d images of %d × %d: expected %d squares of up to %d pixels",
			file.name, count, height, width, len(labels), largestSide)
	}
	kept, err = file.readImages(labels, int(height*width), classOf)
	return kept, int(width), err
}

func readIDXLabels(files namedFiles, split string) ([]byte, error) {
	file, err := openIDX(files, split+"-labels", 1)
	if err != nil {
		return nil, err
	}
	labels, err := io.ReadAll(file.body)
	if err != nil || int64(len(labels)) != int64(file.sizes[0]) {
		return nil, file.cutOff(len(labels), "labels")
	}
	return labels, nil
}

// readImages keeps only those of the chosen classes as it reads. Each has so many pixels.
func (f idxFile) readImages(labels []byte, area int, classOf classMap) (kept images, err error) {
	// A quarter more leaves room for the test images to join the training ones. What stays untouched costs nothing.
	room := min(int64(len(labels))*int64(area)*5/4, largestRoom)
	kept.pixels = registry.Allocate[byte](int(room))[:0]
	image := make([]byte, area)
	for i, label := range labels {
		if _, err := io.ReadFull(f.body, image); err != nil {
			return kept, f.cutOff(i, "images")
		}
		if label >= idxClasses {
			return kept, fmt.Errorf("image %d of %s has the label %d, and the classes are 0 to %d",
				i, f.name, label, idxClasses-1)
		}
		kept.add(image, classOf[label])
	}
	extra, err := io.Copy(io.Discard, f.body) // The checksum of gzip comes last.
	if extra > 0 || err != nil {
		return kept, fmt.Errorf("%s is damaged: it does not end after its %d images", f.name, len(labels))
	}
	return kept, nil
}
