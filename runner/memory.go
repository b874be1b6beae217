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
	return &memory{freed: sync.Cond{L: new(sync.Mutex)}, limit: sync.OnceValue(func() int64 {
		limit := debug.SetMemoryLimit(-1) // GOMEMLIMIT
		for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
			if size, err := provider(); err == nil && size < math.MaxInt64 {
				limit = min(limit, int64(size)/10*9)
			}
		}
		return limit
	})}
}

// A lease is one job's share.
type lease struct {
	*memory
	threads *threads
	patient bool
	held    int64
}

// extend gives back what the job holds while it waits, so that two jobs never wait for each other.
func (l *lease) extend(bytes int64, lower string) error {
	need := l.held + bytes
	if bytes < 0 || need < 0 { // the estimate overflowed
		need = math.MaxInt64
	}
	if need >= l.limit() {
		return fmt.Errorf("it needs %s of memory, and %s is available: lower %s", humanize.Bytes(uint64(need)), humanize.Bytes(uint64(l.limit())), lower)
	}
	l.end()
	l.freed.L.Lock()
	defer l.freed.L.Unlock()
	for l.patient && l.reserved > l.limit()-need {
		l.threads.lend(l.freed.Wait)
	}
	l.reserved, l.held = l.reserved+need, need
	return nil
}

func (l *lease) end() {
	l.freed.L.Lock()
	defer l.freed.L.Unlock()
	l.reserved, l.held = l.reserved-l.held, 0
	l.freed.Broadcast()
}
