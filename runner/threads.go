package runner

import (
	"context"
	"sync"
	"sync/atomic"
)

// threads is one budget for the jobs and for the loops inside them.
type threads struct {
	// spare is below zero for a moment when a job starts while a loop borrows its thread.
	spare atomic.Int64
}

func newThreads(count int) *threads {
	t := &threads{}
	t.spare.Store(int64(count))
	return t
}

func (t *threads) occupy(work func()) {
	t.spare.Add(-1)
	defer t.spare.Add(1)
	work()
}

func (t *threads) borrow() bool {
	spare := t.spare.Load()
	return spare > 0 && t.spare.CompareAndSwap(spare, spare-1)
}

// A loop is one call of a parallel for. Its caller works too, and between indices it takes on helpers as threads come free.
type loop struct {
	*threads
	ctx     context.Context
	n       int64
	body    func(int)
	next    atomic.Int64
	helpers sync.WaitGroup
	helping atomic.Int64
	failure atomic.Pointer[any]
}

func (t *threads) parallelFor(ctx context.Context) func(n int, body func(int)) {
	return func(n int, body func(int)) {
		if err := ctx.Err(); err != nil {
			panic(err)
		}
		if n == 1 {
			body(0)
			return
		}
		l := &loop{threads: t, ctx: ctx, n: int64(n), body: body}
		l.work(false)
		if l.helping.Load() > 0 { // lend this thread to the helpers' inner loops
			t.spare.Add(1)
			l.helpers.Wait()
			t.spare.Add(-1)
		}
		if cause := l.failure.Load(); cause != nil {
			panic(*cause)
		}
	}
}

func (l *loop) work(helper bool) {
	defer func() {
		if cause := recover(); cause != nil {
			l.failure.CompareAndSwap(nil, new(cause))
		}
	}()
	for l.failure.Load() == nil && (!helper || l.spare.Load() >= 0) {
		i := l.next.Add(1) - 1
		if i >= l.n {
			return
		}
		if err := l.ctx.Err(); err != nil {
			panic(err)
		}
		if i+1 < l.n && l.borrow() {
			l.helping.Add(1)
			l.helpers.Go(func() {
				l.work(true)
				l.spare.Add(1)
				l.helping.Add(-1)
			})
		}
		l.body(int(i))
	}
}
