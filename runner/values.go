package runner

import "github.com/boundlab/boundlab/registry"

// A job's value stays in memory while a job that may ask for it has yet to finish. That is one that takes it as an
// input, or one that takes that one, since a value can refer to an input's. Readers of tables ask for no value.

// parkingSpace is the most bytes of values that may wait in memory for jobs that cannot start yet.
// Beyond it, a value is read from the cache when it is wanted.
const parkingSpace = 32 << 20

// ancestor finds the input, or input's input, that has the given value.
func (j *job) ancestor(digest registry.Digest) *job {
	for _, input := range j.inputs {
		if input.product.Value == digest {
			return input
		}
		if found := input.ancestor(digest); found != nil {
			return found
		}
	}
	return nil
}

// park is called when a job or one that takes its value has finished. If all the others that take it must still
// wait for something else, the value stays in memory only if there is room.
func (r *run) park(j *job) {
	p := j.product
	allWait := j.takersReady == 0 && j.takersWaiting > 0
	if !allWait || p == nil || p.parked > 0 || r.Afresh { // A run that is afresh could not read the value back.
		return
	}
	if !p.lock.TryLock() { // A job is loading it.
		return
	}
	defer p.lock.Unlock()
	switch {
	case p.value == nil:
	case r.parked+p.Size > parkingSpace:
		p.value = nil
	default:
		p.parked = p.Size
		r.parked += p.Size
	}
}

// release drops a job's value once nothing can ask for it.
func (r *run) release(j *job) {
	j.holders--
	if j.holders > 0 {
		return
	}
	if p := j.product; p != nil {
		p.users--
		if p.users == 0 {
			r.parked -= p.parked
			p.value, p.parked = nil, 0
		}
	}
	r.retire(j)
	for _, input := range j.inputs {
		r.release(input)
	}
}
