package runner

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// This file brings results from a remote into the local cache. A job's record and saved files come when the job is
// visited, since the tables need them. A large value comes when another job asks for it, and is kept as a piece.

// largeValue is the most bytes of a value or a saved file that travel in its entry, wanted or not.
const largeValue = 32 << 10

// fetch copies a job's entry from the remote, and reports whether there was a sound one. An outage ends the run.
func (r *run) fetch(j *job) (record cache.Record, found bool) {
	// Whoever assigned a job has looked already.
	if r.remote == nil || r.isAssigned(j) {
		return record, false
	}
	entry, found, err := r.remote.Entry(j.Key, func(entry cache.Entry, result registry.Digest) bool {
		return r.isSound(j, entry, result)
	})
	if r.fatal(err) != nil || !found {
		return record, false
	}
	record, _ = entry.Record()
	for _, digest := range record.Files {
		if !r.fetchFile(digest) {
			return record, false
		}
	}
	return record, r.fatal(r.cache.Put(j.Key, entry)) == nil
}

// fetchFile reports whether a saved file is in the local cache now. A plan takes that on trust.
func (r *run) fetchFile(digest registry.Digest) bool {
	if r.cache.ReadOnly {
		return true
	}
	found, _ := once(&r.measured, digest, func() (bool, error) {
		if _, found := r.cache.Pieces().Get(string(digest), false); found {
			return true, nil
		}
		isFile := func(content cache.Packed) bool { return len(content) == 1 && r.sum(content) == digest }
		entry, found, err := r.remote.Entry(string(digest), func(entry cache.Entry, _ registry.Digest) bool {
			return isFile(entry.Value)
		})
		if err == nil && !found {
			entry.Value, found, err = r.remote.Value(digest, isFile)
		}
		if found {
			err = r.cache.Pieces().Put(string(digest), entry)
		}
		return r.fatal(err) == nil && found, nil
	})
	return found
}

// fetchValue returns the large value that a fetched entry came without, or nil if it must be computed again.
func (r *run) fetchValue(j *job) (cache.Packed, error) {
	digest := j.product.Value
	if entry, found := r.cache.Pieces().Get(string(digest), true); found {
		return entry.Value, nil
	}
	if r.remote == nil {
		const warning = "its value was left in a remote, so it is recomputed; --remote would fetch it"
		r.Log.Warn(warning, "job", j.Job.String())
		return nil, nil
	}
	r.Log.Debug("fetching a value", "job", j.Job.String(), "bytes", j.product.Size)
	isValue := func(value cache.Packed) bool { return r.valueDigest(j, value) == digest }
	value, found, err := r.remote.Value(digest, isValue)
	if found {
		err = r.cache.Pieces().Put(string(digest), cache.Entry{Value: value})
	}
	return value, r.fatal(err)
}

// warnOfDamage repeats the warnings that other processes gave while they computed tasks, whose logs few will read.
func (r *run) warnOfDamage() {
	if _, local := r.Executor.(Local); local || r.remote == nil {
		return
	}
	for j := range r.wholeJobs(nil) {
		if j.Status == Cached && j.product.Size > largeValue {
			r.remote.WarnIfNoted(j.product.Value)
		}
	}
}

// resultDigest identifies all that a job gave, and nothing of how it went.
func resultDigest(value, output registry.Digest) registry.Digest {
	return registry.Sum(fmt.Appendf(nil, "%s %s", value, output))
}

var (
	digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
	// leadsElsewhere matches what could take a file's name out of its folder.
	leadsElsewhere = regexp.MustCompile(`[/\\:\x00]`)
)

// isSound checks an entry from a remote against the digest that it was pushed under. Whoever wrote the entry wrote
// that digest too, so it also checks all that we would otherwise take on trust: shapes, and what becomes a path.
func (r *run) isSound(j *job, entry cache.Entry, result registry.Digest) bool {
	record, ok := entry.Record()
	if !ok || record.Doubtful || resultDigest(record.Value, r.sum(record.Output)) != result {
		return false
	}
	if j.Job.Stage.Kind.Value == nil {
		return record.Value == "" && record.Size == 0 && hasSoundOutput(record)
	}
	if !digestPattern.MatchString(string(record.Value)) {
		return false
	}
	if entry.Value != nil && r.valueDigest(j, entry.Value) != record.Value {
		return false
	}
	return hasSoundOutput(record)
}

func hasSoundOutput(record cache.Record) (sound bool) {
	defer func() {
		if recover() != nil { // A table or a column was null.
			sound = false
		}
	}()
	output := unpack(record.Output)
	for extension := range output.Files {
		if leadsElsewhere.MatchString(extension) {
			return false
		}
	}
	isListed := func(file registry.SavedFile, digest registry.Digest) bool {
		return file.Digest == digest && digestPattern.MatchString(string(digest)) &&
			!leadsElsewhere.MatchString(extensionOf(file))
	}
	return slices.EqualFunc(output.Saved, record.Files, isListed) && !slices.ContainsFunc(output.Tables, isRagged)
}

// isRagged reports whether some column does not have one value of its type for each row.
func isRagged(table *results.Table) bool {
	return slices.ContainsFunc(table.Columns, func(column *results.Column) bool {
		values := len(column.Ints)
		switch column.Type {
		case results.Float:
			values = len(column.Floats)
		case results.Text:
			values = len(column.Texts)
		}
		return column.Len() != table.Len() || values != table.Len()
	})
}
