package runner

import (
	"encoding/binary"

	"github.com/boundlab/boundlab/runner/internal/cache"
)

// A forced job's old entry stays until the new one replaces it. A process that computes the job for this run would
// take that entry for the answer, so the run leaves it a note in the cache, with the stamp of the entry to replace.

func noteKey(key string) string { return keyOf([]string{"replace", key}) }

// announce leaves the note for a task that is forced, and withdraws an earlier run's for one that is not.
func (t *Task) announce() error {
	if _, local := t.run.Executor.(Local); local {
		return nil
	}
	notes := t.run.cache.Pieces()
	if !t.job.forced {
		return notes.Remove(noteKey(t.Key))
	}
	stamp := binary.LittleEndian.AppendUint64(nil, t.outdated)
	return notes.Put(noteKey(t.Key), cache.Entry{Header: [][]byte{stamp}})
}

// isForced reports whether a job must be computed afresh, given the stamp of its entry, or 0 if it has none.
func (r *run) isForced(j *job, stamp uint64) bool {
	if r.stages[j.Job.Stage].forced {
		return true
	}
	if !r.isAssigned(j) {
		return false
	}
	note, found := r.cache.Pieces().Get(noteKey(j.Key), false)
	return found && binary.LittleEndian.Uint64(note.Header[0]) == stamp
}
