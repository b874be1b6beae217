package runner

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/cache"
)

// CBOR with sorted maps gives equal bytes for equal values, which gob does not.
var (
	encoder, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical, NilContainers: cbor.NilContainerAsNull}.UserBufferEncMode()
	decoder, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
)

// A header is what a run keeps of every job.
type header struct {
	_       struct{} `cbor:",toarray"`
	Value   registry.Digest
	Seconds float64
	Output  cbor.RawMessage // a registry.Output, which is smaller encoded
}

// A record is a cache entry's header. Lines is what the key was made of.
type record struct {
	header
	Lines cbor.RawMessage
}

func (r *run) lookUp(key string) (found record, value []byte, ok bool) {
	entry, ok := r.cache.Get(key)
	if !ok {
		return found, nil, false
	}
	rest, err := decoder.UnmarshalFirst(entry.Header, &found.header)
	found.Lines = rest
	return found, entry.Value, err == nil
}

// execute computes a job and caches its result. A repair runs within another job, so it must not wait for memory.
func (r *run) execute(j *job, lines []string, repair bool) (made header, value any, err error) {
	lease := lease{memory: r.memory, patient: !repair}
	defer lease.end()
	work := &registry.Job{
		Context: r.ctx, Log: r.Log, Folder: r.experiment.Folder, Downloads: r.Downloads,
		For: r.threads.parallelFor(r.ctx), Threads: r.Jobs, Reserve: lease.extend,
		Value: func(digest registry.Digest) (any, error) { return r.load(j.ancestor(digest)) },
		Progress: func(share float64) {
			if r.Observer != nil && !repair {
				r.Observer.Progress(j.Job, share)
			}
		},
	}
	started := time.Now()
	if value, err = r.call(j, work); err != nil {
		return made, nil, err
	}
	made.Seconds = time.Since(started).Seconds()
	var entry cache.Entry
	if kind := j.Job.Stage.Kind; kind.Value != nil {
		if entry.Value, err = encode(value); err != nil {
			return made, nil, fmt.Errorf("its value cannot be stored: %w", err)
		}
		made.Value = registry.Sum(fmt.Appendf(nil, "%v %x", kind.Value, sha256.Sum256(entry.Value)))
	}
	if made.Output, err = encoder.Marshal(&work.Output); err != nil {
		return made, nil, err
	}
	if entry.Header, err = encode(&made, lines); err == nil {
		err = r.cache.Put(j.Key, entry)
	}
	if err != nil {
		r.abort(err) // every later job would be lost too, and the earlier tables should stay
	}
	return made, value, err
}

func encode(values ...any) ([]byte, error) {
	var encoded bytes.Buffer
	for _, value := range values {
		if err := encoder.MarshalToBuffer(value, &encoded); err != nil {
			return nil, err
		}
	}
	return encoded.Bytes(), nil
}

// call turns a panic into the job's failure.
func (r *run) call(j *job, work *registry.Job) (value any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err = r.ctx.Err(); err == nil {
				r.Log.Debug("panic", "job", j.Job.String(), "stack", string(debug.Stack()))
				err = fmt.Errorf("panic: %v (--log-level debug shows where)", cause)
			}
		}
	}()
	if value, err = j.Job.Stage.Kind.Run(work, j.Job.Params); err != nil {
		return nil, err
	}
	return value, errors.Join(r.ctx.Err(), r.filesUnchanged(j))
}

// load returns a finished job's value. If its entry was damaged or removed meanwhile, it is computed again.
func (r *run) load(j *job) (any, error) {
	if j == nil {
		return nil, errors.New("the stage asked for a value that none of its inputs has")
	}
	p := j.product
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.value != nil {
		return p.value, nil
	}
	if found, encoded, ok := r.lookUp(j.Key); ok && found.Value == p.Value {
		value := reflect.New(j.Job.Stage.Kind.Value.Elem()).Interface()
		if decoder.Unmarshal(encoded, value) == nil {
			p.value = value
			return value, nil
		}
	}
	made, value, err := r.execute(j, keyLines(j), true)
	if err != nil {
		return nil, fmt.Errorf("recomputing %s: %w", j.Job, err)
	}
	if made.Value != p.Value {
		return nil, fmt.Errorf("%s left the cache, and came out differently when it was recomputed: run again", j.Job)
	}
	p.value = value
	return value, nil
}
