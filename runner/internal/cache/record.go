package cache

import (
	"slices"

	"github.com/boundlab/boundlab/registry"
)

// A Record is what a run keeps of every job.
type Record struct {
	_       struct{} `cbor:",toarray"`
	Value   registry.Digest
	Size    int // of the value, in bytes
	Seconds float64
	// Stamp is drawn at random for each computation. It tells an entry from the one that it replaced.
	Stamp uint64
	// Doubtful says that the job's files changed while it ran. The run that asked for it may use it, and no other.
	Doubtful bool
	// Files has the keys of the pieces that hold the files that the job saved.
	Files []registry.Digest
	// Output is a registry.Output, which takes less memory while it is packed.
	Output Packed `cbor:"-"`
}

// A job's entry has these arrays in its header.
const (
	recordAt = iota
	linesAt
	outputAt
)

// PutRecord stores a job's result, with the lines that its key was made of.
func (c Cache) PutRecord(key string, record Record, lines []string, value Packed) error {
	header := append(make([][]byte, outputAt), record.Output...)
	header[recordAt], _ = encoder.Marshal(record) // These hold only text and numbers.
	header[linesAt], _ = encoder.Marshal(lines)
	return c.Put(key, Entry{header, value})
}

// Record returns a job's result, and its value if that is asked for. An entry from a remote lacks a large value.
func (c Cache) Record(key string, withValue bool) (record Record, value Packed, found bool) {
	entry, _ := c.Get(key, withValue)
	record, found = entry.Record()
	return record, entry.Value, found
}

// Record decodes the header, if it is a job's.
func (e Entry) Record() (record Record, ok bool) {
	if len(e.Header) <= outputAt || decoder.Unmarshal(e.Header[recordAt], &record) != nil {
		return Record{}, false
	}
	record.Output = slices.Clone(e.Header[outputAt:])
	return record, true
}

// Lines returns what a job's key was made of.
func (c Cache) Lines(key string) (lines []string, found bool) {
	entry, found := c.Get(key, false)
	return lines, found && decoder.Unmarshal(entry.Header[linesAt], &lines) == nil
}
