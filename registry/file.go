package registry

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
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

	checksum uint32 // Read checks this, which takes a tenth of the digest's time
	modified time.Time
	size     int64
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
	digest, checksum := sha256.New(), crc32.New(castagnoli)
	_, err = io.Copy(io.MultiWriter(digest, checksum), file)
	return Part{
		Path: path, Digest: Digest(hex.EncodeToString(digest.Sum(nil))),
		checksum: checksum.Sum32(), modified: info.ModTime(), size: info.Size(),
	}, err
}

// Read returns the content, and fails if it is not what was measured.
// So no result is stored under other content.
func (p Part) Read() ([]byte, error) {
	content, err := os.ReadFile(p.Path)
	if err == nil && crc32.Checksum(content, castagnoli) != p.checksum {
		return nil, p.changed()
	}
	return content, err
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
