package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/fxamacker/cbor/v2"

	"github.com/boundlab/boundlab/registry"
)

// CBOR with sorted maps gives equal bytes for equal values, which gob does not.
var (
	encoder, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical, NilContainers: cbor.NilContainerAsNull}.EncMode()
	decoder, _ = cbor.DecOptions{
		MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid,
	}.DecMode()
)

// A Packed value is its CBOR and then, if it is large and registry.Bulky, its arrays as they lie in memory.
type Packed [][]byte

// bulkSize is the number of bytes above which a value's arrays are kept out of its CBOR.
const bulkSize = 1 << 14

// Pack encodes a value. The result may share the value's arrays.
func Pack(value any) (Packed, error) {
	p := Packed{nil}
	if bulky, ok := value.(registry.Bulky); ok {
		rest, arrays := bulky.Bulk()
		for _, pointer := range arrays {
			array := reflect.ValueOf(pointer).Elem()
			p = append(p, unsafe.Slice((*byte)(array.UnsafePointer()), array.Len()*int(array.Type().Elem().Size())))
		}
		if p.Size() > bulkSize {
			value = rest
		} else {
			p = Packed{nil}
		}
	}
	var err error
	p[0], err = encoder.Marshal(value)
	return p, err
}

// Unpack fills in a value, which then shares the arrays.
func (p Packed) Unpack(value any) error {
	if len(p) == 0 {
		return errors.New("no value was stored")
	}
	if err := decoder.Unmarshal(p[0], value); err != nil || len(p) == 1 {
		return err
	}
	var arrays []any
	if bulky, ok := value.(registry.Bulky); ok {
		_, arrays = bulky.Bulk()
	}
	if len(arrays) != len(p)-1 {
		return errors.New("the value has other arrays than were stored")
	}
	for i, content := range p[1:] {
		if array := reflect.ValueOf(arrays[i]).Elem(); len(content) > 0 {
			element := array.Type().Elem()
			array.Set(reflect.SliceAt(element, unsafe.Pointer(&content[0]), len(content)/int(element.Size())))
		}
	}
	return nil
}

// Size counts the bytes.
func (p Packed) Size() (size int) {
	for _, array := range p {
		size += len(array)
	}
	return size
}

// Sum hashes the digests of blocks, which several threads can share out.
func (p Packed) Sum(parallelFor func(n int, body func(int))) registry.Digest {
	var blocks [][]byte
	var lengths []byte
	for _, array := range p {
		blocks = slices.AppendSeq(blocks, slices.Chunk(array, 1<<21))
		lengths = binary.AppendUvarint(lengths, uint64(len(array)))
	}
	sums := make([]byte, sha256.Size*len(blocks))
	parallelFor(len(blocks), func(i int) { *(*[sha256.Size]byte)(sums[i*sha256.Size:]) = sha256.Sum256(blocks[i]) })
	return registry.Sum(append(lengths, sums...))
}
