package solver

import (
	"time"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// Progress is kept after shortestPause, or after so many times as long as keeping it last took.
const (
	shortestPause = 3 * time.Second
	pauseRatio    = 30
)

// A shelf keeps a job's progress in the cache.
type shelf struct {
	job  *registry.Job
	name []any
	due  time.Time
}

// NewShelf returns a place for a job's progress. The name must cover all that decides it, as for Job.Keep.
func NewShelf(job *registry.Job, name ...any) train.Shelf {
	return &shelf{job: job, name: name, due: time.Now().Add(shortestPause)}
}

func (s *shelf) Keep(progress any, accuracy train.Accuracy) error {
	started := time.Now()
	err := s.job.Keep(progress, s.name, accuracy)
	s.due = time.Now().Add(max(shortestPause, pauseRatio*time.Since(started)))
	return err
}

func (s *shelf) Recall(progress any, accuracy train.Accuracy) bool {
	return s.job.Recall(progress, s.name, accuracy)
}

func (s *shelf) Due() bool { return time.Now().After(s.due) }
