package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

const indexFolder = layout + "/indexes"

// An index lists the entries of one pack, in their order there.
type index struct {
	_       struct{} `cbor:",toarray"`
	Pack    hash
	Entries []listing
}

type listing struct {
	_           struct{} `cbor:",toarray"`
	Key, Result hash
	Size        int64
}

// A hash is a digest as bytes. It takes half the room, and whatever it holds makes a safe name.
type hash [sha256.Size]byte

func hashOf(digest registry.Digest) (h hash) {
	_, _ = hex.Decode(h[:], []byte(digest)) // Callers pass digests of their own making, or checked ones.
	return h
}

func (h hash) digest() registry.Digest { return registry.Digest(hex.EncodeToString(h[:])) }

// An indexName is EXPERIMENT-GENERATION-DIGEST. Each push that changes an experiment's entries is its next
// generation, so no clock decides which is the latest.
type indexName struct {
	experiment string // the start of the digest of its name
	generation int
	digest     registry.Digest // of the index
}

var indexPattern = regexp.MustCompile(`^([0-9a-f]{16})-([1-9][0-9]{0,8})-([0-9a-f]{64})$`)

func (n indexName) path() string {
	return fmt.Sprintf("%s/%s-%d-%s", indexFolder, n.experiment, n.generation, n.digest)
}

// listIndexes returns the names of the indexes, latest first. It ignores any other object.
func (r *Remote) listIndexes(ctx context.Context) (names []indexName, err error) {
	objects, err := r.store.List(ctx, indexFolder)
	for object := range objects {
		if match := indexPattern.FindStringSubmatch(object); match != nil {
			generation, _ := strconv.Atoi(match[2])
			names = append(names, indexName{match[1], generation, registry.Digest(match[3])})
		}
	}
	slices.SortFunc(names, func(a, b indexName) int {
		return cmp.Or(b.generation-a.generation, cmp.Compare(a.digest, b.digest))
	})
	return names, err
}

// A catalog says which packs hold each key, with the one to prefer first.
type catalog struct {
	places  map[hash][]place
	damaged []indexName
}

type place struct {
	pack   *pack
	result hash
}

// A pack is a blob of small entries. It is fetched whole, and keeps each entry until that is asked for.
type pack struct {
	index
	lock    sync.Mutex
	entries map[hash]cache.Entry // nil until it is fetched
}

// readCatalog reads the indexes of this experiment, or those of all the others.
func (r *Remote) readCatalog(ctx context.Context, own bool) (*catalog, error) {
	all, err := r.indexNames()
	if err != nil {
		return nil, err
	}
	var names []indexName
	for _, name := range all {
		if (name.experiment == r.experiment) == own {
			names = append(names, name)
		}
	}
	packs := make([]*pack, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for i, name := range names {
		group.Go(func() (err error) {
			packs[i], err = r.readIndex(ctx, name, own)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	c := &catalog{places: map[hash][]place{}}
	for i, p := range packs {
		if p == nil {
			c.damaged = append(c.damaged, names[i])
			continue
		}
		for _, entry := range p.Entries {
			c.places[entry.Key] = append(c.places[entry.Key], place{p, entry.Result})
		}
	}
	return c, nil
}

// readIndex returns nil for an index that is damaged. Those of other experiments may be many, and never change,
// so the local cache keeps a copy of each. An experiment's own are always read, so that a push sees any damage.
func (r *Remote) readIndex(ctx context.Context, name indexName, own bool) (*pack, error) {
	if !own {
		if copied, found := r.local.Get(string(name.digest), true); found {
			return unpackIndex(copied.Value), nil
		}
	}
	content, err := r.store.Get(ctx, name.path())
	if err != nil && !errors.Is(err, errAbsent) {
		return nil, err
	}
	if registry.Sum(content) != name.digest {
		return nil, nil
	}
	if !own {
		_ = r.local.Put(string(name.digest), cache.Entry{Value: [][]byte{content}}) // It only saves time.
	}
	return unpackIndex(cache.Packed{content}), nil
}

func unpackIndex(content cache.Packed) *pack {
	p := &pack{}
	if content.Unpack(&p.index) != nil {
		return nil
	}
	return p
}
