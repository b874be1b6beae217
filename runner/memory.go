package runner

import (
	"fmt"
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// memory lets no more large jobs work at once than fit.
type memory struct {
	limit    func() int64
	freed    sync.Cond
	reserved int64
}

func newMemory() *memory {
	return &memory{freed: sync.Cond{L: new(sync.Mutex)}, limit: sync.OnceValue(memoryLimit)}
}

// memoryLimit is $GOMEMLIMIT, or nine tenths of what the machine or its container has, whichever is least.
func memoryLimit() int64 {
	limit := debug.SetMemoryLimit(-1) // This only reads it.
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if size, err := provider(); err == nil && size < math.MaxInt64 {
			limit = min(limit, int64(size)/10*9)
		}
	}
	return limit
}

// spare is what each of so many values may hold between jobs. No lease covers that, so together they get only a part.
func (m *memory) spare(values int) int64 {
	const parts = 4
	return m.limit() / parts / int64(values)
}

// A lease is the memory that one job holds.
type lease struct {
	*memory
	threads *threads
	patient bool  // whether it waits for room
	held    int64 // bytes
}

// extend gives back what the job holds while it waits, so that two jobs never wait for each other.
func (l *lease) extend(bytes int64, lower string) error {
	need := l.held + bytes
	if bytes < 0 || need < 0 { // The estimate overflowed.
		need = math.MaxInt64
	}
	if need >= l.limit() {
		return fmt.Errorf("it needs %s of memory, and %s is available: lower %s",
			humanize.Bytes(uint64(need)), humanize.Bytes(uint64(l.limit())), lower)
	}
	l.end()
	l.freed.L.Lock()
	defer l.freed.L.Unlock()
	for l.patient && l.reserved > l.limit()-need {
		l.threads.lend(l.freed.Wait)
	}
	l.reserved += need
	l.held = need
	return nil
}

func (l *lease) end() {
	l.freed.L.Lock()
	defer l.freed.L.Unlock()
	l.reserved -= l.held
	l.held = 0
	l.freed.Broadcast()
}
