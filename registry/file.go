package registry

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"time"
)

// A File is a parameter that names a file, or with the tag match a folder. Its content, not its path, is in the key.
type File struct {
	Written string // as the spec has it
	Path    string
	Parts   []Part // the file itself, or those of the folder that match

	// Guessed marks what a FileNamer cannot tell to be an input. The job's own program may write there.
	Guessed bool
	// Sources, if a FileNamer sets it, picks a folder's source files, which alone count.
	// A lock file does not list them.
	Sources func(path string) bool
}

// A Part is one file with the digest that it had when the job's key was made.
type Part struct {
	Path   string `json:"-"`
	Name   string `json:",omitempty"` // within the folder
	Digest Digest

	// checksums has one for each block. Read checks those, which takes a tenth of the digest's time.
	checksums []uint32
	modified  time.Time
	size      int64
}

// MarshalJSON gives the file's part in a key.
func (f File) MarshalJSON() ([]byte, error) {
	if len(f.Parts) == 1 && f.Parts[0].Name == "" {
		return json.Marshal(f.Parts[0].Digest)
	}
	return json.Marshal(append([]Part{}, f.Parts...))
}

// Read returns the content of a file that is not a folder.
func (f File) Read() ([]byte, error) { return f.Parts[0].Read() }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

const (
	// blockSize is how many bytes have one checksum. They are still in the processor's cache when it is taken.
	blockSize = 1 << 20
	// stretchBlocks is how many blocks a thread reads on end, so that two seldom touch one huge page.
	stretchBlocks = 8
)

// Measure reads a file for its digest.
func Measure(path string) (Part, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Part{}, err
	}
	if !info.Mode().IsRegular() {
		return Part{}, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return Part{}, err
	}
	defer func() { _ = file.Close() }()
	part := Part{Path: path, modified: info.ModTime()}
	digest := sha256.New()
	// SHA-256 is the slow step and cannot be divided, so the next block is read while the last is hashed.
	var hashing sync.WaitGroup
	var block, last bytes.Buffer
	for {
		block.Reset()
		block.Grow(int(min(info.Size(), blockSize)) + bytes.MinRead)
		if _, err := block.ReadFrom(io.LimitReader(file, blockSize)); err != nil {
			return Part{}, err
		}
		content := block.Bytes()
		part.checksums = append(part.checksums, crc32.Checksum(content, castagnoli))
		part.size += int64(len(content))
		hashing.Wait()
		if len(content) < blockSize {
			digest.Write(content)
			break
		}
		hashing.Go(func() { digest.Write(content) })
		block, last = last, block
	}
	part.Digest = Digest(hex.EncodeToString(digest.Sum(nil)))
	return part, nil
}

// Read returns the content, and fails if it is not what was measured.
// So no result is stored under other content.
func (p Part) Read() ([]byte, error) { return p.read(Serially) }

// Read is Part.Read on the job's threads, for a file that may be large.
func (j *Job) Read(part Part) ([]byte, error) { return part.read(j.For) }

func (p Part) read(parallelFor func(n int, body func(i int))) ([]byte, error) {
	file, err := os.Open(p.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || info.Size() > p.size {
		return nil, cmp.Or(err, p.changed())
	}
	content := Allocate[byte](int(p.size))
	failures := make([]error, len(p.checksums))
	parallelFor(len(failures)/stretchBlocks+1, func(stretch int) {
		first := stretch * stretchBlocks
		for block := first; block < min(first+stretchBlocks, len(failures)); block++ {
			failures[block] = p.readBlock(file, block, content)
		}
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	return content, nil
}

// readBlock fills one block of the content, and checks it.
func (p Part) readBlock(file *os.File, index int, content []byte) error {
	start := index * blockSize
	block := content[start:min(start+blockSize, len(content))]
	count, err := file.ReadAt(block, int64(start))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if count < len(block) || crc32.Checksum(block, castagnoli) != p.checksums[index] {
		return p.changed()
	}
	return nil
}

// Untouched is Read's guard for a file that another program has read.
func (p Part) Untouched() error {
	if now, err := Measure(p.Path); err != nil || now.Digest != p.Digest || !now.modified.Equal(p.modified) {
		return p.changed()
	}
	return nil
}

// SeemsUntouched is a quick test of the file's size and time.
func (p Part) SeemsUntouched() bool {
	info, err := os.Stat(p.Path)
	return err == nil && info.Size() == p.size && info.ModTime().Equal(p.modified)
}

// HasSameContent reports whether the file is as it was measured, whatever happened to it meanwhile.
func (p Part) HasSameContent() bool {
	now, err := Measure(p.Path)
	return err == nil && now.Digest == p.Digest
}

func (p Part) changed() error { return fmt.Errorf("%s changed during the run: run again", p.Path) }
