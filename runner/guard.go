package runner

import (
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/cache"
	"github.com/boundlab/boundlab/spec"
)

// A state says how the files of a job compare with those that its key was made of.
type state int

const (
	untouched state = iota
	rewritten       // They have the same content again.
	altered
)

// inspect guards the files that a job hands to another program, which does not read them through Part.Read. A change
// is an error, unless the file was only guessed to matter: the program itself may write that one.
func (r *run) inspect(j *job, started bool) (worst state, err error) {
	if _, handsOver := j.Job.Params.(registry.FileNamer); !handsOver {
		return untouched, nil
	}
	for _, file := range j.Job.Files {
		if !file.Guessed && !started {
			continue
		}
		for _, part := range file.Parts {
			if file.Guessed && part.SeemsUntouched() {
				continue
			}
			switch changed := part.Untouched(); {
			case changed == nil:
			case !file.Guessed:
				return altered, fmt.Errorf("%w; %s", changed, scratchAdvice)
			case part.HasSameContent():
				worst = max(worst, rewritten)
			case file.Sources != nil && !started: // Its rows would stand beside those of other code.
				return altered, changed
			default:
				r.warnOnce(part.Path)
				worst = altered
			}
		}
		if started && file.Sources == nil && r.hasOtherFiles(file) {
			worst = max(worst, rewritten)
		}
	}
	return worst, nil
}

const scratchAdvice = "if the program writes it, put it where no argument or parameter names it, " +
	"or name only a hidden folder that holds it"

// hasOtherFiles reports whether files have come to a folder or left it.
func (r *run) hasOtherFiles(file spec.FileUse) bool {
	parts, err := r.list(file)
	return err != nil || !slices.EqualFunc(parts, file.Parts, func(a, b registry.Part) bool { return a.Name == b.Name })
}

func (r *run) warnOnce(path string) {
	if _, warned := r.warned.LoadOrStore(path, true); !warned {
		r.Log.Warn(path + " changed during the run, so the jobs that name it will run again; " + scratchAdvice)
	}
}

// trusts reports whether a result may be served again. A file that was rewritten as it was may be the program's
// scratch, or an edit that was undone meanwhile. It counts as scratch once two runs have given the same result.
func (r *run) trusts(j *job, record cache.Record, files state) bool {
	if files != rewritten {
		return files == untouched
	}
	earlier, _, found := r.cache.Record(j.Key, false)
	return found && earlier.Value == record.Value && r.sum(earlier.Output) == r.sum(record.Output)
}
