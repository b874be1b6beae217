package datasets

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// openIDX checks a file's header, and returns its sizes and the rest of it.
func openIDX(files map[string][]byte, stem string, rank int) (sizes []uint32, body io.Reader, name string, err error) {
	name = fmt.Sprintf("%s-idx%d-ubyte", stem, rank)
	dotted := strings.Replace(name, "-idx", ".idx", 1)
	names := []string{name, name + ".gz", dotted, dotted + ".gz"}
	at := slices.IndexFunc(names, func(name string) bool { return files[name] != nil })
	if at < 0 {
		return nil, nil, name, fmt.Errorf("%s is missing", name)
	}
	header := make([]uint32, 1+rank)
	if body, err = sheet.Expand(files[names[at]]); err == nil {
		err = binary.Read(body, binary.BigEndian, header)
	}
	if err != nil || header[0] != uint32(0x800+rank) {
		return nil, nil, name, fmt.Errorf("%s does not start as an IDX file of bytes does", names[at])
	}
	return header[1:], body, names[at], nil
}

// readIDXPair keeps only the wanted images as it reads, and allocates little on a header's word.
func readIDXPair(files map[string][]byte, split string, classOf [256]int) (kept images, side int, err error) {
	count, body, name, err := openIDX(files, split+"-labels", 1)
	if err != nil {
		return kept, 0, err
	}
	labels, err := io.ReadAll(body)
	if err != nil || int64(len(labels)) != int64(count[0]) {
		return kept, 0, fmt.Errorf("%s is cut off or damaged: it holds %d of its %d labels", name, len(labels), count[0])
	}
	sizes, body, name, err := openIDX(files, split+"-images", 3)
	if err != nil {
		return kept, 0, err
	}
	side = int(sizes[1])
	if sizes[0] != count[0] || sizes[1] != sizes[2] || side < 1 || side > 1024 {
		return kept, 0, fmt.Errorf("%s claims %d images of %d × %d: expected %d squares of up to 1024 pixels",
			name, sizes[0], sizes[1], sizes[2], count[0])
	}
	image := make([]byte, side*side)
	kept.pixels = make([]byte, 0, min(len(labels)*len(image)*5/4, 64<<20)) // what stays untouched costs nothing
	for i, label := range labels {
		if _, err := io.ReadFull(body, image); err != nil {
			return kept, 0, fmt.Errorf("%s is cut off or damaged: it holds %d of its %d images", name, i, len(labels))
		}
		if label > 9 {
			return kept, 0, fmt.Errorf("image %d of %s has the label %d, and the classes are 0 to 9", i, name, label)
		}
		kept.add(image, classOf[label])
	}
	if extra, err := io.Copy(io.Discard, body); extra > 0 || err != nil {
		return kept, 0, fmt.Errorf("%s is damaged: it does not end after its %d images", name, len(labels))
	}
	return kept, side, nil
}
