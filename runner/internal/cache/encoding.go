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
	var arrays Packed
	if bulky, ok := value.(registry.Bulky); ok {
		rest, pointers := bulky.Bulk()
		for _, pointer := range pointers {
			arrays = append(arrays, bytesOf(reflect.ValueOf(pointer).Elem()))
		}
		if arrays.Size() > bulkSize {
			value = rest
		} else {
			arrays = nil
		}
	}
	encoded, err := encoder.Marshal(value)
	return append(Packed{encoded}, arrays...), err
}

// bytesOf returns the memory of a slice.
func bytesOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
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
		if len(content) == 0 {
			continue
		}
		array := reflect.ValueOf(arrays[i]).Elem()
		element := array.Type().Elem()
		array.Set(reflect.SliceAt(element, unsafe.Pointer(&content[0]), len(content)/int(element.Size())))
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

// hashBlock is how many bytes one thread hashes at a time. It is part of every digest.
const hashBlock = 2 << 20

// Sum hashes the digests of blocks, so that several threads can do the work.
func (p Packed) Sum(parallelFor func(n int, body func(int))) registry.Digest {
	var blocks [][]byte
	var lengths []byte
	for _, array := range p {
		blocks = slices.AppendSeq(blocks, slices.Chunk(array, hashBlock))
		lengths = binary.AppendUvarint(lengths, uint64(len(array)))
	}
	sums := make([]byte, sha256.Size*len(blocks))
	parallelFor(len(blocks), func(i int) {
		sum := sha256.Sum256(blocks[i])
		copy(sums[i*sha256.Size:], sum[:])
	})
	return registry.Sum(append(lengths, sums...))
}
