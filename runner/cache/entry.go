package cache

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
)

// An Entry is a job's header and its value, which may be large. Each is a list of arrays, which are never copied to be joined.
type Entry struct{ Header, Value [][]byte }

// A file is magic, the key, the header, the value and a checksum of all that.
// A list is its length, then its arrays' lengths, then the arrays.
// The magic only marks the file as ours: it need not change with the layout, since a key covers this code.
const magic = "boundlab entry 2\n"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Encode returns the parts of the entry's file.
func (e Entry) Encode(key string) Packed {
	parts := [][]byte{[]byte(magic + key)}
	for _, list := range [][][]byte{e.Header, e.Value} {
		lengths := binary.LittleEndian.AppendUint64(nil, uint64(len(list)))
		for _, array := range list {
			lengths = binary.LittleEndian.AppendUint64(lengths, uint64(len(array)))
		}
		parts = append(append(parts, lengths), list...)
	}
	sum, size := uint32(0), 0
	for _, part := range parts {
		sum, size = crc32.Update(sum, castagnoli, part), size+len(part)
	}
	if parts = append(parts, binary.LittleEndian.AppendUint32(nil, sum)); size < 1<<16 { // copying is cheaper than more system calls
		return [][]byte{slices.Concat(parts...)}
	}
	return parts
}

// Decode checks a whole file, and keeps its value only if asked to.
func Decode(key string, file io.Reader, size int64, withValue bool) (e Entry, sound bool) {
	buffered, sum := bufio.NewReaderSize(file, int(min(size, 1<<16))), crc32.New(castagnoli)
	body := &entryReader{rest: io.LimitedReader{R: io.TeeReader(buffered, sum), N: size - 4}}
	if string(body.read(uint64(len(magic)+len(key)), 1)) != magic+key {
		return e, false
	}
	if e.Header = body.list(); withValue {
		e.Value = body.list()
	}
	var stored uint32
	_, err := io.Copy(io.Discard, &body.rest)
	if body.damaged || err != nil || binary.Read(buffered, binary.LittleEndian, &stored) != nil || stored != sum.Sum32() {
		return Entry{}, false
	}
	return e, true
}

// An entryReader allocates no more than the file holds, whatever its lengths claim.
type entryReader struct {
	rest    io.LimitedReader
	damaged bool
}

func (r *entryReader) read(count, size uint64) []byte {
	if r.damaged = r.damaged || count > uint64(max(0, r.rest.N))/size; r.damaged {
		return nil
	}
	content := make([]byte, count*size)
	_, err := io.ReadFull(&r.rest, content)
	r.damaged = err != nil
	return content
}

func (r *entryReader) list() (arrays [][]byte) {
	if count := r.read(1, 8); !r.damaged {
		for length := range slices.Chunk(r.read(binary.LittleEndian.Uint64(count), 8), 8) {
			arrays = append(arrays, r.read(binary.LittleEndian.Uint64(length), 1))
		}
	}
	return arrays
}
