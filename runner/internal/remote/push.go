package remote

import (
	"context"
	"crypto/sha256"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// An Item is something to push. It is loaded only if the remote lacks it.
type Item struct {
	// Key is an entry's key, or a large value's digest.
	Key string
	// Result is equal for entries that differ only in when and how fast they were computed.
	Result registry.Digest
	// Size is about how many bytes loading it takes.
	Size int64
	// Load reports false if the local cache does not have it.
	Load func() (cache.Entry, bool)
}

// A Receipt says what a push did.
type Receipt struct {
	Entries, Values int   // that were uploaded
	Bytes           int64 // likewise
	// Absent counts the items that neither the remote nor the local cache has.
	Absent int
}

const (
	// packSize is the bytes of entries that fill a pack. It makes thousands of small jobs one request,
	// and is little to fetch for the sake of one of them.
	packSize = 2 << 20
	// loadSpace is the most bytes of items that a push holds at once. A larger item is loaded alone.
	loadSpace = 256 << 20
)

// A push is the state of one call of Push.
type push struct {
	*Remote
	check   bool
	uploads *semaphore.Weighted
	lock    sync.Mutex
	receipt Receipt
}

// Push uploads the entries and large values that the remote lacks, or that a run has found damaged.
// With check, it reads back what the remote has, to find any damage itself.
func (r *Remote) Push(entries, values []Item, check bool) (Receipt, error) {
	p := &push{Remote: r, check: check, uploads: semaphore.NewWeighted(requests)}
	err := p.run(entries, values)
	return p.receipt, r.named(err)
}

func (p *push) run(entries, values []Item) error {
	if path, ok := p.store.(folder); ok {
		if err := os.MkdirAll(string(path), 0o777); err != nil {
			return err
		}
	}
	lacking, err := p.lacking(entries)
	if err != nil {
		return err
	}
	// The values go first, so that no index ever leads to one that is not there yet.
	err = each(p.ctx, values, func(value Item) int64 { return value.Size }, p.putValue)
	if err != nil {
		return err
	}
	generation, err := p.nextGeneration()
	if err != nil {
		return err
	}
	return each(p.ctx, batches(lacking), totalSize, func(ctx context.Context, batch []Item) error {
		return p.putPack(ctx, batch, generation)
	})
}

// each does several tasks at once, as far as their sizes allow.
func each[T any](parent context.Context, tasks []T, size func(T) int64, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(parent)
	group.SetLimit(requests)
	room := semaphore.NewWeighted(loadSpace)
	for _, task := range tasks {
		space := min(size(task), loadSpace)
		if room.Acquire(ctx, space) != nil {
			break
		}
		group.Go(func() error {
			defer room.Release(space)
			return do(ctx, task)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return parent.Err()
}

// lacking returns the entries for which a run of this experiment would not get the same result from the remote.
func (p *push) lacking(entries []Item) (lacking []Item, err error) {
	catalog, err := p.own()
	if err != nil {
		return nil, err
	}
	held := map[*pack][]Item{}
	var packs []*pack
	for _, entry := range entries {
		places := catalog.places[hashOf(registry.Digest(entry.Key))]
		if len(places) == 0 || places[0].result != hashOf(entry.Result) {
			lacking = append(lacking, entry)
			continue
		}
		holder := places[0].pack
		if held[holder] == nil {
			packs = append(packs, holder)
		}
		held[holder] = append(held[holder], entry)
	}
	var unsound sync.Map
	size := func(holder *pack) int64 { return totalSize(held[holder]) }
	err = each(p.ctx, packs, size, func(ctx context.Context, holder *pack) error {
		sound, err := p.hasPack(ctx, holder.index)
		if !sound {
			unsound.Store(holder, true)
		}
		return err
	})
	for _, holder := range packs {
		if _, found := unsound.Load(holder); found {
			lacking = append(lacking, held[holder]...)
		}
	}
	return lacking, err
}

func (p *push) hasPack(ctx context.Context, index index) (bool, error) {
	if p.isNoted(index.Pack.digest()) {
		return false, nil
	}
	if p.check {
		entries, err := p.readPack(ctx, index)
		return len(entries) == len(index.Entries), err
	}
	_, whole, err := p.findBlob(ctx, index.Pack.digest())
	return whole, err
}

func (p *push) nextGeneration() (int, error) {
	names, err := p.indexNames()
	for _, name := range names {
		if name.experiment == p.experiment {
			return name.generation + 1, err
		}
	}
	return 1, err
}

func (p *push) putValue(ctx context.Context, value Item) error {
	digest := registry.Digest(value.Key)
	_, whole, err := p.findBlob(ctx, digest)
	if err != nil {
		return err
	}
	sound := whole && !p.isNoted(digest)
	if sound && p.check {
		_, sound, err = p.readValue(ctx, digest)
	}
	if sound || err != nil {
		return err
	}
	entry, found := value.Load()
	if !found {
		p.count(Receipt{Absent: 1})
		return nil
	}
	// Of a value that is not whole, a push that was killed may have left sound chunks.
	replace := whole || p.check || p.isNoted(digest)
	if err := p.putBlob(ctx, digest, entry.Encode(value.Key), replace); err != nil {
		return err
	}
	p.count(Receipt{Values: 1})
	return nil
}

// batches cuts entries into packs.
func batches(entries []Item) (batches [][]Item) {
	start, size := 0, int64(0)
	for i, entry := range entries {
		size += entry.Size
		if i == len(entries)-1 || size+entries[i+1].Size > packSize {
			batches = append(batches, entries[start:i+1])
			start, size = i+1, 0
		}
	}
	return batches
}

func totalSize(items []Item) (size int64) {
	for _, item := range items {
		size += item.Size
	}
	return size
}

// putPack uploads a pack, and then its index.
func (p *push) putPack(ctx context.Context, batch []Item, generation int) error {
	var index index
	var content cache.Packed
	for _, item := range batch {
		entry, found := item.Load()
		if !found {
			p.count(Receipt{Absent: 1})
			continue
		}
		file := entry.Encode(item.Key)
		content = append(content, file...)
		listed := listing{Key: hashOf(registry.Digest(item.Key)), Result: hashOf(item.Result), Size: int64(file.Size())}
		index.Entries = append(index.Entries, listed)
	}
	if content == nil {
		return nil
	}
	sum := sha256.New()
	for _, array := range content {
		sum.Write(array)
	}
	index.Pack = hash(sum.Sum(nil))
	if err := p.putBlob(ctx, index.Pack.digest(), content, true); err != nil {
		return err
	}
	packed, _ := cache.Pack(&index) // It holds only bytes and numbers.
	name := indexName{p.experiment, generation, registry.Sum(packed[0])}
	if err := p.put(ctx, name.path(), packed[0]); err != nil {
		return err
	}
	p.count(Receipt{Entries: len(index.Entries)})
	return nil
}

func (p *push) put(ctx context.Context, name string, content []byte) error {
	if err := p.store.Put(ctx, name, content); err != nil {
		return err
	}
	p.count(Receipt{Bytes: int64(len(content))})
	return nil
}

func (p *push) count(more Receipt) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.receipt.Entries += more.Entries
	p.receipt.Values += more.Values
	p.receipt.Bytes += more.Bytes
	p.receipt.Absent += more.Absent
}
