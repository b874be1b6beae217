package runner

import (
	"errors"
	"fmt"
	"reflect"
)

// load returns a finished job's value. If its entry was damaged or removed meanwhile, it is computed again.
func (r *run) load(j *job) (any, error) {
	if j == nil {
		return nil, errors.New("the stage asked for a value that none of its inputs has")
	}
	p := j.product
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.value == nil && p.lost == nil {
		p.value, p.lost = r.restore(j)
	}
	return p.value, p.lost
}

// restore takes a value from the cache, or else from the remote, or else from computing its job again.
func (r *run) restore(j *job) (value any, err error) {
	p := j.product
	record, packed, found := r.cache.Record(j.Key, true)
	found = found && record.Value == p.Value
	leftBehind := found && packed == nil
	if leftBehind {
		if packed, err = r.fetchValue(j); err != nil {
			return nil, err
		}
	}
	value = reflect.New(j.Job.Stage.Kind.Value.Elem()).Interface()
	if found && packed.Unpack(value) == nil {
		return value, nil
	}
	again := &attempt{}
	if err := r.repair(j, again); err != nil {
		return nil, err
	}
	p.recomputed = p.recomputed || leftBehind
	if again.record.Value != p.Value {
		return nil, cameOutDifferently(j)
	}
	return again.value, nil
}

// repair computes a finished job again.
func (r *run) repair(j *job, a *attempt) error {
	a.lines = r.keyLines(j)
	a.repair = true
	if err := r.execute(j, a); err != nil {
		return fmt.Errorf("recomputing %s: %w", j.Job, err)
	}
	return nil
}

func cameOutDifferently(j *job) error { return fmt.Errorf("%s %w", j.Job, errOutdated) }
