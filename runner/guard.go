package runner

import (
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/spec"
)

// A state says how the files of a job compare with those that its key was made of.
type state int

const (
	untouched state = iota
	rewritten       // They have the same content again, or other files have come or been set aside as scratch.
	altered
)

// inspect guards the files that a job hands to another program, which does not read them through Part.Read.
// A change is an error, unless the program itself may have made it.
func (r *run) inspect(j *job, started bool) (worst state, err error) {
	if _, handsOver := j.Job.Params.(registry.FileNamer); !handsOver {
		return untouched, nil
	}
	for _, file := range j.Job.Files {
		now := untouched
		switch {
		case file.Guessed || mayHoldScratch(j, file):
			now, err = r.inspectWritable(j, file, started)
		case started:
			err = requireUntouched(file)
		}
		if err != nil {
			return altered, err
		}
		worst = max(worst, now)
	}
	return worst, nil
}

func requireUntouched(file spec.FileUse) error {
	for _, part := range file.Parts {
		if err := part.Untouched(); err != nil {
			return fmt.Errorf("%w; if the program writes it, name it in params, or name its folder", err)
		}
	}
	return nil
}

// inspectWritable is for files that the job's own program may write.
func (r *run) inspectWritable(j *job, file spec.FileUse, started bool) (worst state, err error) {
	for _, part := range file.Parts {
		if part.SeemsUntouched() {
			continue
		}
		changed := part.Untouched()
		switch {
		case changed == nil:
		case part.HasSameContent():
			worst = max(worst, rewritten)
		case file.Sources != nil && !started: // Its rows would stand beside those of other code.
			return altered, changed
		default:
			r.warnOnce(part.Path)
			worst = altered
		}
	}
	if !started || file.Sources != nil {
		return worst, nil
	}
	if r.stages[j.Job.Stage].scratchEpoch(file.Path) != "" || r.hasOtherFiles(file) {
		worst = max(worst, rewritten)
	}
	return worst, nil
}

// hasOtherFiles reports whether files have come to a folder or left it.
func (r *run) hasOtherFiles(file spec.FileUse) bool {
	parts, err := r.list(file)
	return err != nil || !slices.EqualFunc(parts, file.Parts, func(a, b registry.Part) bool { return a.Name == b.Name })
}

func (r *run) warnOnce(path string) {
	if _, warned := r.warned.LoadOrStore(path, true); !warned {
		r.Log.Warn(path + " changed during the run, so the jobs that name it will run again; if it is the program's " +
			"scratch, delete it and its like once, so that a run sees it appear")
	}
}

// trusts reports whether a result may be served again. What was written during a job may be the program's
// scratch, or someone's edit. It counts as scratch once two runs have given the same result.
func (r *run) trusts(j *job, record cache.Record, files state) bool {
	if files != rewritten {
		return files == untouched
	}
	earlier, _, found := r.cache.Record(j.Key, false)
	return found && earlier.Value == record.Value && r.sum(earlier.Output) == r.sum(record.Output)
}
