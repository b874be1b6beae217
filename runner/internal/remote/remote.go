// Package remote shares a cache's entries through a folder or an S3 bucket. Start at Remote.Entry and Remote.Push.
//
// A request costs far more than a small entry's bytes, so entries travel in packs, each with an index of its keys.
// A large value travels by itself, so that only those who need it fetch it. A store holds:
//
//	boundlab-1/indexes/EXPERIMENT-GENERATION-DIGEST
//	boundlab-1/blobs/AB/DIGEST/SIZE.CHUNK             a pack or a large value
//
// Every object is named by its content and appears whole, and an index goes up after all that it refers to.
// So pushes need no lock, and one that is killed leaves nothing false.
//
// Two processors may give a key results that differ in their last bits, and the keys of later jobs depend on which
// one they took. So a run prefers what its own experiment last pushed, which is known to fit together.
package remote

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// layout is the folder of all that we store. Another layout would take another name.
const layout = "boundlab-1"

// requests is how many are made at once, which hides the time that each takes to start.
const requests = 16

// A Remote is a store as one run or push sees it. It makes no request until it is asked for something.
// Its methods may be called from several goroutines at once.
type Remote struct {
	ctx        context.Context
	location   string
	store      Store
	experiment string
	local      cache.Cache // for copies of indexes, and notes of damage
	log        hclog.Logger
	warned     sync.Map

	// Each of these asks the store once.
	indexNames  func() ([]indexName, error)
	own, others func() (*catalog, error)
}

// Open returns the remote at a location, which is a folder or s3://BUCKET/PREFIX, for the experiment of a name.
func Open(ctx context.Context, location, experiment string, local cache.Cache, log hclog.Logger) (*Remote, error) {
	location, err := Locate(location)
	if err != nil {
		return nil, err
	}
	r := &Remote{ctx: ctx, location: location, local: local.Pieces(), log: log}
	if r.store, err = openStore(location); err != nil {
		return nil, r.named(err)
	}
	r.experiment = string(registry.Sum([]byte(experiment))[:16])
	r.indexNames = sync.OnceValues(func() ([]indexName, error) { return r.listIndexes(ctx) })
	r.own = sync.OnceValues(func() (*catalog, error) { return r.readCatalog(ctx, true) })
	r.others = sync.OnceValues(func() (*catalog, error) { return r.readCatalog(ctx, false) })
	return r, nil
}

// named puts the remote's name before an error.
func (r *Remote) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("remote %s: %w", r.location, err)
}

// Entry fetches the entry of a key. Check is shown an entry that has passed its checksum, with the digest that it
// was pushed under, and says whether it is sound. One that is not counts as missing, with a warning.
// A Remote hands out each entry once. An error means an outage.
func (r *Remote) Entry(key string, check func(cache.Entry, registry.Digest) bool) (cache.Entry, bool, error) {
	wanted := hashOf(registry.Digest(key))
	var damaged []indexName
	for _, read := range []func() (*catalog, error){r.own, r.others} {
		catalog, err := read()
		if err != nil {
			return cache.Entry{}, false, r.named(err)
		}
		for _, at := range catalog.places[wanted] {
			entry, found, err := r.take(at.pack, wanted)
			if err != nil {
				return cache.Entry{}, false, r.named(err)
			}
			if found && check(entry, at.result.digest()) {
				return entry, true, nil
			}
			r.noteDamage(at.pack.Pack.digest())
		}
		damaged = append(damaged, catalog.damaged...)
	}
	for _, name := range damaged {
		r.warnOnce("an index in the remote is damaged, so what it listed is recomputed; it can be deleted", name.path())
	}
	return cache.Entry{}, false, nil
}

// take moves an entry out of its pack, which it fetches if need be.
func (r *Remote) take(p *pack, key hash) (entry cache.Entry, found bool, err error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.entries == nil {
		if p.entries, err = r.readPack(r.ctx, p.index); err != nil {
			return entry, false, err
		}
	}
	entry, found = p.entries[key]
	delete(p.entries, key)
	return entry, found, nil
}

// readPack returns those entries that pass their checksums, so a damaged one costs only itself.
func (r *Remote) readPack(ctx context.Context, index index) (map[hash]cache.Entry, error) {
	entries := map[hash]cache.Entry{}
	b, whole, err := r.findBlob(ctx, index.Pack.digest())
	if err != nil || !whole {
		return entries, err
	}
	content := r.openBlob(ctx, b)
	for _, listed := range index.Entries {
		file := io.LimitReader(content, listed.Size)
		// The size bounds what Decode allocates, so it must not be more than the store really holds.
		if entry, sound := cache.Decode(string(listed.Key.digest()), file, min(listed.Size, b.size), true); sound {
			entries[listed.Key] = entry
		}
		_, _ = io.Copy(io.Discard, file) // A blob's reader keeps its error for the end.
	}
	if content.outage != nil {
		return nil, content.outage
	}
	return entries, nil
}

// Value fetches a large value that an entry refers to. If it is missing, or fails its checksum or the check,
// there is none, with a warning. An error means an outage.
func (r *Remote) Value(digest registry.Digest, check func(cache.Packed) bool) (cache.Packed, bool, error) {
	value, found, err := r.readValue(r.ctx, digest)
	if err != nil {
		return nil, false, r.named(err)
	}
	if !found || !check(value) {
		r.noteDamage(digest)
		return nil, false, nil
	}
	return value, true, nil
}

func (r *Remote) readValue(ctx context.Context, digest registry.Digest) (cache.Packed, bool, error) {
	b, whole, err := r.findBlob(ctx, digest)
	if err != nil || !whole {
		return nil, false, err
	}
	content := r.openBlob(ctx, b)
	entry, sound := cache.Decode(string(digest), content, b.size, true)
	return entry.Value, sound, content.outage
}

// A run never writes to a remote. When it meets a damaged blob, it leaves a note in the local cache for the next push.

func (r *Remote) noteKey(digest registry.Digest) string {
	return string(registry.Sum(fmt.Appendf(nil, "damaged %s in %s", digest, r.location)))
}

func (r *Remote) noteDamage(digest registry.Digest) {
	const warning = "a result in the remote is damaged or missing, so it is recomputed; `cache push` then replaces it"
	if r.warnOnce(warning, blobFolder(digest)) {
		_ = r.local.Put(r.noteKey(digest), cache.Entry{}) // Without the note, a push with --check finds the damage.
	}
}

func (r *Remote) isNoted(digest registry.Digest) bool {
	_, found := r.local.Get(r.noteKey(digest), false)
	return found
}

// WarnIfNoted warns of a large value that any process with this local cache has found damaged.
func (r *Remote) WarnIfNoted(digest registry.Digest) {
	if r.isNoted(digest) {
		r.noteDamage(digest)
	}
}

func (r *Remote) forgetDamage(digest registry.Digest) {
	_ = r.local.Remove(r.noteKey(digest)) // A note that stays only costs another upload.
}

func (r *Remote) warnOnce(warning, name string) (first bool) {
	_, again := r.warned.LoadOrStore(name, true)
	if !again {
		r.log.Warn(warning, "object", r.location+"/"+name)
	}
	return !again
}
