package registry

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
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
