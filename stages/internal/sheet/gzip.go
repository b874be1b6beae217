package sheet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/boundlab/boundlab/registry"
)

// MaxBytes bounds a download, and what a compressed file may expand to.
const MaxBytes = 2 << 30

// ErrTooLarge is the error for more than MaxBytes.
var ErrTooLarge = errors.New("it comes to over 2 GiB, the limit")

// isGzip reports whether content starts as a gzip file does.
func isGzip(content []byte) bool { return bytes.HasPrefix(content, []byte{0x1f, 0x8b}) }

// Expand reads content, through gzip if it is compressed.
func Expand(content []byte) (io.Reader, error) {
	if !isGzip(content) {
		return bytes.NewReader(content), nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(content))
	return Limit(reader), err
}

// Limit returns a reader that fails with ErrTooLarge after MaxBytes.
func Limit(r io.Reader) io.Reader {
	return io.MultiReader(io.LimitReader(r, MaxBytes), overflow{r})
}

// overflow fails if its reader has anything left.
type overflow struct{ io.Reader }

func (o overflow) Read([]byte) (int, error) {
	if _, err := io.ReadFull(o.Reader, make([]byte, 1)); err != nil {
		return 0, err
	}
	return 0, ErrTooLarge
}

// gunzip expands a file into as much memory as it needs. Its last four bytes usually give the size. Where they
// claim an unusual ratio, or turn out wrong, the first pass only counts, so a file past the limit costs no memory.
func (s *Sheet) gunzip(content []byte) ([]byte, error) {
	const usualRatio = 32
	size := 0
	if len(content) >= 4 {
		size = int(binary.LittleEndian.Uint32(content[len(content)-4:]))
	}
	if size > min(MaxBytes, usualRatio*len(content)) {
		size = 0
	}
	for {
		if err := s.reserve(size); err != nil {
			return nil, err
		}
		expanded := registry.Allocate[byte](size)
		stream, err := Expand(content)
		if err == nil {
			size, err = s.drain(stream, expanded)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot expand it: %w", err)
		}
		if size <= len(expanded) {
			return expanded[:size], nil
		}
	}
}

// drain fills buffer from a stream and counts the stream's bytes, those that did not fit included.
func (s *Sheet) drain(stream io.Reader, buffer []byte) (total int, err error) {
	spare := make([]byte, 1<<16)
	for s.job.Context.Err() == nil {
		into := spare
		if total < len(buffer) {
			into = buffer[total:min(len(buffer), total+1<<20)]
		}
		count, err := stream.Read(into)
		total += count
		if errors.Is(err, io.EOF) {
			return total, nil
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, s.job.Context.Err()
}
