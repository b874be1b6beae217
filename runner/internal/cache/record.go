package cache

import (
	"cmp"
	"io"
	"os"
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
	return c.Put(key, record.entry(lines, value))
}

func (r *Record) entry(lines []string, value Packed) Entry {
	header := append(make([][]byte, outputAt), r.Output...)
	header[recordAt], _ = encoder.Marshal(r) // These hold only text and numbers.
	header[linesAt], _ = encoder.Marshal(lines)
	return Entry{header, value}
}

// PutDraft is PutRecord for a record that lacks its Value and Doubtful, which complete fills in.
// Hashing a large value takes about as long as writing it, so another thread writes it meanwhile.
func (c Cache) PutDraft(
	key string, record *Record, lines []string, value Packed, complete func(), parallelFor func(int, func(int)),
) error {
	if c.ReadOnly || c.Off || value.Size() < hashBlock {
		complete()
		return c.PutRecord(key, *record, lines, value)
	}
	record.Value = registry.Sum(nil) // Any digest gives the head its length.
	headSize := record.entry(lines, value).head(key).Size()
	body := encodeList(value)
	return c.unwritable(publish(c.path(key), func(file *os.File) error {
		var headErr, bodyErr error
		tasks := []func(){
			func() { bodyErr = writeAll(io.NewOffsetWriter(file, int64(headSize)), body) },
			func() {
				complete()
				head := record.entry(lines, value).head(key)
				_, headErr = file.WriteAt(checksumOf(slices.Concat(head, body)), int64(headSize+body.Size()))
				headErr = cmp.Or(headErr, writeAll(io.NewOffsetWriter(file, 0), head))
			},
		}
		parallelFor(len(tasks), func(i int) { tasks[i]() })
		return cmp.Or(bodyErr, headErr)
	}))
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
