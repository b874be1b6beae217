package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/runner/internal/remote"
	"github.com/boundlab/boundlab/spec"
)

// Pushed says what Push did.
type Pushed struct {
	remote.Receipt
	// Jobs counts the experiment's jobs, and Uncached those that had no result to push.
	Jobs, Uncached int
}

// Push uploads to Options.Remote the cached results of an experiment's jobs, and no others. It computes nothing.
// With check, it reads back what the remote has already, and replaces what is damaged.
func Push(ctx context.Context, e *spec.Experiment, options Options, check bool) (Pushed, error) {
	location := options.Remote
	if location == "" {
		return Pushed{}, errors.New("there is no remote to push to")
	}
	options.Remote = "" // Only what is here can be pushed.
	r, err := survey(ctx, e, options)
	if err != nil {
		return Pushed{}, err
	}
	defer r.abort(nil)
	r.cache.ReadOnly = false // Notes of damage are withdrawn.
	cargo := &shipment{run: r, listed: map[registry.Digest]bool{}}
	pushed := Pushed{Jobs: r.graph.size}
	for j := range r.wholeJobs(nil) {
		switch {
		case j.Status == Failed: // Its key could not be made.
			return pushed, fmt.Errorf("%s: %w", j.Job, j.Err)
		case j.Status != Cached:
			pushed.Uncached++
		case j.product.maker == j:
			cargo.addJob(j)
		}
	}
	if pushed.Uncached == pushed.Jobs {
		return pushed, fmt.Errorf("the cache %s has no result of this spec: run it first", r.cache.Dir)
	}
	destination, err := remote.Open(ctx, location, e.Name, r.cache, r.Log)
	if err != nil {
		return pushed, err
	}
	pushed.Receipt, err = destination.Push(cargo.entries, cargo.values, check)
	return pushed, err
}

// A shipment lists what an experiment has in the cache.
type shipment struct {
	*run
	entries, values []remote.Item
	listed          map[registry.Digest]bool // values and saved files, which jobs may share
}

func (s *shipment) addJob(j *job) {
	p := j.product
	large := p.Size > largeValue
	size, _ := s.cache.FileSize(j.Key) // If it has gone, loading says so.
	if large && size > int64(p.Size) {
		size -= int64(p.Size)
	}
	load := func(withValue bool) (cache.Entry, bool) {
		entry, _ := s.cache.Get(j.Key, withValue)
		record, found := entry.Record()
		return entry, found && record.Stamp == p.Stamp // Another run may have replaced it meanwhile.
	}
	for _, digest := range p.Files {
		s.addFile(digest)
	}
	s.entries = append(s.entries, remote.Item{
		Key: j.Key, Result: resultDigest(p.Value, s.outputDigest(p)), Size: size,
		Load: func() (cache.Entry, bool) { return load(!large) },
	})
	if !large || s.listed[p.Value] {
		return
	}
	s.listed[p.Value] = true
	loadValue := func() (cache.Entry, bool) {
		if entry, found := load(true); found && entry.Value != nil {
			return cache.Entry{Value: entry.Value}, true
		}
		return s.cache.Pieces().Get(string(p.Value), true) // It was fetched.
	}
	s.values = append(s.values, remote.Item{Key: string(p.Value), Size: int64(p.Size), Load: loadValue})
}

func (s *shipment) addFile(digest registry.Digest) {
	if s.listed[digest] {
		return
	}
	s.listed[digest] = true
	pieces, key := s.cache.Pieces(), string(digest)
	size, _ := pieces.FileSize(key)
	item := remote.Item{Key: key, Result: digest, Size: size}
	item.Load = func() (cache.Entry, bool) { return pieces.Get(key, true) }
	if size > largeValue {
		s.values = append(s.values, item)
	} else {
		s.entries = append(s.entries, item)
	}
}
