package worker

import (
	"context"
	"encoding/json"
	"sync"
)

// A Recipe says how to build a module.
type Recipe struct {
	File, Build string
	Args        json.RawMessage
	Seed        int
	Device      string
	// Threads is how many each worker computes on. PyTorch's rounding depends on it.
	Threads int
}

// OnCPU reports whether the module's memory and its threads are this machine's own.
func (r Recipe) OnCPU() bool { return r.Device == "cpu" }

// A Pool runs the workers of one module. It starts another only when all are busy.
type Pool struct {
	Context context.Context
	Python  Python
	Recipe  Recipe
	// Size is the most workers that run at once. No result depends on it.
	Size int
	// Verify is shown what each worker has loaded: PyTorch's version, and the files of the user's modules.
	Verify func(version string, imported []string) error
	// Printed is handed the end of each worker's output.
	Printed func(output string)

	setUp sync.Once
	turns chan struct{} // holds a token for each worker that is lent

	lock    sync.Mutex // guards the rest
	idle    []*process
	failure error // the first, which every later question gets too
}

// withWorker lends a worker to work. It is safe for several goroutines.
func (pool *Pool) withWorker(work func(*process) error) error {
	pool.setUp.Do(func() { pool.turns = make(chan struct{}, pool.Size) })
	pool.turns <- struct{}{}
	defer func() { <-pool.turns }()

	p, err := pool.take()
	if err != nil {
		return err
	}
	healthy := false // Work may also panic, halfway through a message.
	defer func() { pool.giveBack(p, healthy, err) }()
	err = work(p)
	if err == nil && !p.verified { // The module has now been built and called, so its imports are done.
		err = pool.verify(p)
	}
	healthy = err == nil
	return err
}

// take returns an idle worker, or else starts one.
func (pool *Pool) take() (*process, error) {
	p, err := pool.takeIdle()
	if p != nil || err != nil {
		return p, err
	}
	p, err = pool.Python.start(pool.Context)
	if err != nil {
		return nil, err
	}
	r := pool.Recipe
	p.tell("open", arguments{
		"file": r.File, "build": r.Build, "args": r.Args, "seed": r.Seed, "device": r.Device, "threads": r.Threads,
	})
	return p, nil
}

// takeIdle returns the worker that was used last, which most likely holds the state and the rows.
func (pool *Pool) takeIdle() (*process, error) {
	pool.lock.Lock()
	defer pool.lock.Unlock()
	if pool.failure != nil || len(pool.idle) == 0 {
		return nil, pool.failure
	}
	p := pool.idle[len(pool.idle)-1]
	pool.idle = pool.idle[:len(pool.idle)-1]
	return p, nil
}

// giveBack keeps a healthy worker for the next question, and stops any other.
func (pool *Pool) giveBack(p *process, healthy bool, err error) {
	pool.lock.Lock()
	defer pool.lock.Unlock()
	if healthy {
		pool.idle = append(pool.idle, p)
		return
	}
	pool.stop(p)
	if pool.failure == nil {
		pool.failure = err
	}
}

func (pool *Pool) verify(p *process) error {
	var loaded struct {
		Version  string
		Imported []string
	}
	if err := p.ask("loaded", nil, &loaded); err != nil {
		return err
	}
	p.verified = true
	return pool.Verify(loaded.Version, loaded.Imported)
}

func (pool *Pool) stop(p *process) {
	p.kill()
	pool.Printed(p.output.String())
}

// Close ends the workers. No question may be under way.
func (pool *Pool) Close() {
	pool.lock.Lock()
	defer pool.lock.Unlock()
	for _, p := range pool.idle {
		pool.stop(p)
	}
	pool.idle = nil
}

// Count returns the number of trainable weights, or nil if the module has lazy layers, whose sizes wait for the data.
// It refuses a module that does not start from the same values each time, unless given weights replace those.
func (pool *Pool) Count(weightsGiven bool) (*int, error) {
	var reply struct{ Parameters *int }
	err := pool.withWorker(func(p *process) error {
		return p.ask("count", arguments{"weights_given": weightsGiven}, &reply)
	})
	return reply.Parameters, err
}
