package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// A blob is a pack or a large value. It has a folder, named by its digest, in which it is cut into chunks.
// Each chunk's name has the size of the whole, so a listing shows whether all of them are there.
type blob struct {
	digest registry.Digest
	size   int64
}

func blobFolder(digest registry.Digest) string {
	return fmt.Sprintf("%s/blobs/%s/%s", layout, digest[:2], digest)
}

func (b blob) chunks() int64           { return (b.size-1)/objectSize + 1 }
func (b blob) chunkSize(i int64) int64 { return min(objectSize, b.size-i*objectSize) }
func (b blob) chunkName(i int64) string {
	return fmt.Sprintf("%d.%d", b.size, i)
}

func (b blob) chunkPath(i int64) string { return blobFolder(b.digest) + "/" + b.chunkName(i) }

// findBlob reports whether the store has every chunk of a blob.
func (r *Remote) findBlob(ctx context.Context, digest registry.Digest) (b blob, whole bool, err error) {
	sizes, err := r.store.List(ctx, blobFolder(digest))
	if err != nil {
		return b, false, err
	}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		text, isFirst := strings.CutSuffix(name, ".0")
		size, _ := strconv.ParseInt(text, 10, 64)
		b = blob{digest, size}
		if isFirst && size > 0 && b.isIn(sizes) {
			return b, true, nil
		}
	}
	return blob{}, false, nil
}

func (b blob) isIn(sizes map[string]int64) bool {
	for i := range b.chunks() {
		if sizes[b.chunkName(i)] != b.chunkSize(i) {
			return false
		}
	}
	return true
}

// readAhead is how many chunks of one blob are fetched at once.
const readAhead = 8

// A blobReader reads a blob from its start. It ends early at a chunk that is missing or short.
type blobReader struct {
	blob
	ctx     context.Context
	store   Store
	next    int64 // the first chunk that has not been asked for
	fetched io.Reader
	// outage is why the store could not be read, if so. That is no damage.
	outage error
}

func (r *Remote) openBlob(ctx context.Context, b blob) *blobReader {
	return &blobReader{blob: b, ctx: ctx, store: r.store, fetched: io.MultiReader()}
}

func (b *blobReader) Read(buffer []byte) (int, error) {
	for {
		count, err := b.fetched.Read(buffer)
		if count > 0 || err == nil {
			return count, nil
		}
		if b.next == b.chunks() || b.outage != nil {
			return 0, io.EOF
		}
		b.outage = b.fetchMore()
	}
}

func (b *blobReader) fetchMore() error {
	chunks := make([][]byte, min(readAhead, b.chunks()-b.next))
	group, ctx := errgroup.WithContext(b.ctx)
	for i := range chunks {
		group.Go(func() (err error) {
			chunks[i], err = b.store.Get(ctx, b.chunkPath(b.next+int64(i)))
			if errors.Is(err, errAbsent) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, chunk := range chunks {
		if int64(len(chunk)) != b.chunkSize(b.next) {
			chunks = chunks[:i+1]
			b.next = b.chunks()
			break
		}
		b.next++
	}
	b.fetched = joined(chunks)
	return nil
}

// joined reads arrays one after another, without copying them.
func joined(arrays [][]byte) io.Reader {
	readers := make([]io.Reader, len(arrays))
	for i, array := range arrays {
		readers[i] = bytes.NewReader(array)
	}
	return io.MultiReader(readers...)
}

// putBlob uploads the chunks that the store lacks, or all of them if it is to replace a damaged copy.
func (p *push) putBlob(ctx context.Context, digest registry.Digest, content cache.Packed, replace bool) error {
	present, err := p.store.List(ctx, blobFolder(digest))
	if err != nil {
		return err
	}
	b := blob{digest, int64(content.Size())}
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range b.chunks() {
		if !replace && present[b.chunkName(i)] == b.chunkSize(i) {
			continue
		}
		if p.uploads.Acquire(groupCtx, 1) != nil {
			break
		}
		group.Go(func() error {
			defer p.uploads.Release(1)
			return p.put(groupCtx, b.chunkPath(i), section(content, i*objectSize, b.chunkSize(i)))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	p.forgetDamage(digest)
	return nil
}

// section returns a range of the bytes of some arrays. It copies only one that spans several of them.
func section(arrays [][]byte, start, size int64) []byte {
	var parts [][]byte
	for _, array := range arrays {
		length := int64(len(array))
		if start < length && start+size > 0 {
			parts = append(parts, array[max(start, 0):min(start+size, length)])
		}
		start -= length
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return slices.Concat(parts...)
}
