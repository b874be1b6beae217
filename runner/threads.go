package runner

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// threads is one budget for the jobs and for the loops inside them.
type threads struct {
	// spare is below zero for a moment when a job starts while a loop borrows its thread.
	spare atomic.Int64
	// lingering counts the helpers that wait for another loop, less the offers that are on their way to them.
	// They hold no thread of the budget: whoever makes an offer has borrowed one for it.
	lingering atomic.Int64
	offers    chan *loop
}

func newThreads(count int) *threads {
	t := &threads{offers: make(chan *loop, count)}
	t.spare.Store(int64(count))
	return t
}

func (t *threads) occupy(work func()) {
	t.spare.Add(-1)
	defer t.spare.Add(1)
	work()
}

// lend lets other jobs' loops use the caller's thread while it waits.
func (t *threads) lend(wait func()) {
	t.spare.Add(1)
	defer t.spare.Add(-1)
	wait()
}

// take lowers a count, unless it is not above zero.
func take(count *atomic.Int64) bool {
	for {
		old := count.Load()
		if old <= 0 {
			return false
		}
		if count.CompareAndSwap(old, old-1) {
			return true
		}
	}
}

// spinTime is about what it takes to wake a sleeping thread. Many loops are shorter than that.
const spinTime = 150 * time.Microsecond

// spin waits a moment for something, without sleeping.
func spin(done func() bool) {
	started := time.Now()
	for !done() && time.Since(started) < spinTime {
		runtime.Gosched()
	}
}

// help works on a loop, and then on those that follow closely.
func (t *threads) help(l *loop) {
	for ; l != nil; l = t.linger() {
		l.work(true)
		t.lingering.Add(1)
		t.spare.Add(1)
		l.helping.Add(-1)
		l.helpers.Done()
	}
}

// linger returns the next loop, or nil. It does not give up while an offer is on its way.
func (t *threads) linger() *loop {
	for {
		spin(func() bool { return len(t.offers) > 0 })
		select {
		case l := <-t.offers:
			return l
		default:
			if take(&t.lingering) {
				return nil
			}
		}
	}
}

// A loop is one call of a parallel for. Its caller works too,
// and between indices it takes on helpers as threads come free.
type loop struct {
	*threads
	ctx     context.Context
	n       int64
	body    func(int)
	next    atomic.Int64
	helpers sync.WaitGroup
	helping atomic.Int64 // the same count, in a form that can be watched without sleeping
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
		if l.helping.Load() > 0 { // The helpers' inner loops may use this thread meanwhile.
			t.lend(func() {
				spin(func() bool { return l.helping.Load() == 0 })
				l.helpers.Wait()
			})
		}
		if cause := l.failure.Load(); cause != nil {
			panic(*cause)
		}
	}
}

// work takes indices until none is left. A helper stops sooner if a job has claimed the thread that it borrowed.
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
		if i+1 < l.n && take(&l.spare) {
			l.recruit()
		}
		l.body(int(i))
	}
}

// recruit gives a borrowed thread to a helper, which is one that lingers if there is any.
func (l *loop) recruit() {
	l.helping.Add(1)
	l.helpers.Add(1)
	if take(&l.lingering) {
		l.offers <- l
	} else {
		go l.help(l)
	}
}
