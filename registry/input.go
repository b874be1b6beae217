package registry

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"reflect"

	"github.com/boundlab/boundlab/results"
)

// A Digest identifies content: the SHA-256 of its bytes, in hexadecimal.
type Digest string

// Sum returns the digest of content.
func Sum(content []byte) Digest {
	sum := sha256.Sum256(content)
	return Digest(hex.EncodeToString(sum[:]))
}

// A Link is a parameter that names another stage.
type Link struct {
	// Digest is that of the linked value. It is all that a value which holds a link stores.
	Digest Digest
	// Stage and Params describe the linked job, for checks. Names are not in a job's key, so results must not use them.
	Stage  string `cbor:"-"`
	Params any    `cbor:"-"`
}

// MarshalJSON gives the link's part in a key.
func (l Link) MarshalJSON() ([]byte, error) { return json.Marshal(l.Digest) }

// A Linker is a pointer to any Input.
type Linker interface {
	Target() (link *Link, wants reflect.Type)
}

// An Input is a link to a stage whose value is a T.
type Input[T any] struct{ Link }

// Target implements Linker.
func (in *Input[T]) Target() (*Link, reflect.Type) { return &in.Link, reflect.TypeFor[T]() }

// Load returns the value, which other jobs share and so must not be changed.
func (in Input[T]) Load(job *Job) (value T, err error) {
	loaded, err := job.Value(in.Digest)
	if err != nil {
		return value, err
	}
	return loaded.(T), nil
}

// A File is a parameter that names a file, or with the tag match a folder. Its content, not its path, is in the key.
type File struct {
	Written string // as the spec has it
	Path    string
	Parts   []Part // the file itself, or those of the folder that match
}

// A Part is one file with the digest that it had when the job's key was made.
type Part struct {
	Path   string `json:"-"`
	Name   string `json:",omitempty"` // within the folder
	Digest Digest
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

// Read returns the content, and fails if it is not what the key says, so that no result is stored under other content.
func (p Part) Read() ([]byte, error) {
	content, err := os.ReadFile(p.Path)
	if err == nil && Sum(content) != p.Digest {
		return nil, fmt.Errorf("%s changed during the run: run again", p.Path)
	}
	return content, err
}

// A Source is a parameter that names a table. A stage that has one runs once, on whole tables.
type Source struct {
	Name  string
	Table *results.Table
	// Missing holds the axes of the jobs that failed to add their rows.
	Missing *results.Table
	Digest  Digest
}

// MarshalJSON gives the table's part in a key.
func (s Source) MarshalJSON() ([]byte, error) { return json.Marshal(s.Digest) }
