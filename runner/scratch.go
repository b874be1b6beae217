package runner

import (
	"crypto/rand"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/spec"
)

// A program may write scratch files among its inputs, and nothing says who wrote a file. So the cache keeps a ledger
// of the files that appeared while a stage ran. While they stay as its last run left them, the stage's keys hold the
// ledger's epoch in their place. A result under such a key is served only once two runs have agreed on it: see trusts.

// A ledger lists what may be a stage's scratch files at one path.
type ledger struct {
	// Epoch is drawn anew when a run writes other kinds of file than the last. So a file that someone adds during
	// a run, which looks like scratch at first, is never hidden behind a key that already has a result.
	Epoch string
	Files map[string]registry.Digest // by their names within the folder
	// Kinds has those of which the first file appeared during a run, and whether a later run wrote one too.
	Kinds map[string]bool
}

// A workplace is a path where a stage's program may write.
type workplace struct {
	file   spec.FileUse
	ledger ledger          // less the files that have changed since
	found  []registry.Part // all the files, as this run found them
	inputs []registry.Part // those that are not in the ledger
}

// mayHoldScratch reports whether a job's program is allowed to change what is at a path.
func mayHoldScratch(j *job, file spec.FileUse) bool {
	_, handsOver := j.Job.Params.(registry.FileNamer)
	isFolder := len(file.Parts) != 1 || file.Parts[0].Name != ""
	return handsOver && file.Sources == nil && (file.Guessed || isFolder)
}

// keepsLedgers reports whether this process computes all its jobs. Others could not agree on what the files were.
func (r *run) keepsLedgers() bool {
	switch r.Executor.(type) {
	case Local, planner:
		return r.Select == nil
	}
	return false
}

// ledgers returns where they are kept. They hold no result, so a run that is afresh uses them too.
func (r *run) ledgers() cache.Cache {
	shelf := r.cache.Pieces()
	shelf.Off = false
	return shelf
}

func (r *run) ledgerKey(s *stage, path string) string {
	spec, _ := filepath.Abs(r.experiment.Path)
	path, _ = filepath.Abs(path)
	return keyOf([]string{"ledger", cache.Code(), spec, s.Name, path})
}

// setScratchAside takes the scratch files out of a file's parts.
func (r *run) setScratchAside(j *job, file spec.FileUse) {
	if !r.keepsLedgers() || !mayHoldScratch(j, file) {
		return
	}
	s := r.stages[j.Job.Stage]
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.workplaces[file.Path] == nil {
		s.workplaces[file.Path] = r.openWorkplace(s, file)
	}
	file.Parts = s.workplaces[file.Path].inputs
}

func (r *run) openWorkplace(s *stage, file spec.FileUse) *workplace {
	var last ledger
	if entry, found := r.ledgers().Get(r.ledgerKey(s, file.Path), true); found {
		_ = cache.Packed(entry.Value).Unpack(&last) // Without it, every file is an input.
	}
	w := &workplace{file: file, found: file.Parts}
	w.ledger = ledger{Files: map[string]registry.Digest{}, Kinds: last.Kinds}
	for _, part := range file.Parts {
		if last.Files[part.Name] == part.Digest {
			w.ledger.Epoch = last.Epoch
			w.ledger.Files[part.Name] = part.Digest
		} else {
			w.inputs = append(w.inputs, part)
		}
	}
	return w
}

// scratchEpoch stands in a key for the files that were set aside at a path. It is empty if there are none.
func (s *stage) scratchEpoch(path string) string {
	s.lock.Lock()
	defer s.lock.Unlock()
	if w := s.workplaces[path]; w != nil {
		return w.ledger.Epoch
	}
	return ""
}

// updateLedgers records what has changed at the workplaces of the stages that computed something.
func (r *run) updateLedgers() error {
	if !r.keepsLedgers() {
		return nil
	}
	for _, s := range r.stages {
		for path, w := range r.visited(s) {
			next := r.nextLedger(w)
			if len(next.Kinds) == 0 && len(w.ledger.Kinds) == 0 {
				continue
			}
			packed, _ := cache.Pack(next) // It holds only text.
			if err := r.ledgers().Put(r.ledgerKey(s, path), cache.Entry{Value: packed}); err != nil {
				return err
			}
		}
	}
	return nil
}

// visited returns the workplaces of the jobs that were started, with any that their programs have made.
func (r *run) visited(s *stage) map[string]*workplace {
	visited := map[string]*workplace{}
	for j := range r.wholeJobs(s) {
		namer, handsOver := j.Job.Params.(registry.FileNamer)
		if !handsOver || j.Status != Ran && j.Status != Failed {
			continue
		}
		for _, file := range namer.NamedFiles(r.experiment.Folder) {
			wasThere := slices.ContainsFunc(j.Job.Files, func(old spec.FileUse) bool { return old.Path == file.Path })
			if file.Guessed && file.Sources == nil && !wasThere {
				visited[file.Path] = &workplace{file: spec.FileUse{File: file}}
			}
		}
		for _, file := range j.Job.Files {
			if w := s.workplaces[file.Path]; w != nil {
				visited[file.Path] = w
			}
		}
	}
	return visited
}

// written returns the files that are new, or that have been written since the run found them.
func (r *run) written(w *workplace) (written []registry.Part) {
	found := map[string]registry.Part{}
	for _, part := range w.found {
		found[part.Name] = part
	}
	parts, _ := r.list(w.file) // What cannot be read now is an input to the next run.
	for _, listed := range parts {
		if found[listed.Name].SeemsUntouched() {
			continue
		}
		if now, err := registry.Measure(listed.Path); err == nil {
			now.Name = listed.Name
			written = append(written, now)
		}
	}
	return written
}

// nextLedger returns the ledger as the run leaves it. A kind of file that was there before is an input for good.
func (r *run) nextLedger(w *workplace) ledger {
	existing := map[string]string{} // a name of each kind
	for _, part := range w.found {
		existing[kindOf(part.Name)] = part.Name
	}
	next := ledger{Epoch: w.ledger.Epoch, Files: map[string]registry.Digest{}, Kinds: map[string]bool{}}
	for kind, recurs := range w.ledger.Kinds {
		if recurs {
			next.Kinds[kind] = true
		}
	}
	warned := map[string]bool{}
	for _, part := range r.written(w) {
		kind := kindOf(part.Name)
		_, known := w.ledger.Kinds[kind]
		name, exists := existing[kind]
		switch {
		case known || !exists:
			next.Kinds[kind] = known
			next.Files[part.Name] = part.Digest
		case name != part.Name && !warned[kind]: // inspect has warned of a file that was changed in place.
			warned[kind] = true
			r.warnOnce(part.Path)
		}
	}
	kinds := kindsOf(next.Files)
	if !maps.Equal(kinds, kindsOf(w.ledger.Files)) {
		next.Epoch = rand.Text()
	}
	for name, digest := range w.ledger.Files {
		if next.Files[name] == "" && kinds[kindOf(name)] {
			next.Files[name] = digest
		}
	}
	return next
}

var digits = regexp.MustCompile(`[0-9]+`)

// kindOf is a name without its numbers, since scratch files often have a time or a process in theirs.
func kindOf(name string) string { return digits.ReplaceAllString(name, "0") }

func kindsOf(files map[string]registry.Digest) map[string]bool {
	kinds := map[string]bool{}
	for name := range files {
		kinds[kindOf(name)] = true
	}
	return kinds
}
