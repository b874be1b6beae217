package cache

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
)

// An Entry is a job's header and its value, which may be large.
// Each is a list of arrays, so that they need not be copied into one.
type Entry struct{ Header, Value [][]byte }

// A file is magic, the key, the header, the value and a checksum of all that.
// A list is its length, then its arrays' lengths, then the arrays.
// The magic only marks the file as ours: it need not change with the layout, since a key covers this code.
const magic = "boundlab entry 2\n"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

const (
	// lengthSize and checksumSize are in bytes.
	lengthSize, checksumSize = 8, 4
	// bufferSize is how many bytes it is cheaper to copy than to spend another system call on.
	bufferSize = 64 << 10
)

// Encode returns the parts of the entry's file.
func (e Entry) Encode(key string) Packed {
	parts := slices.Concat(e.head(key), encodeList(e.Value))
	parts = append(parts, checksumOf(parts))
	if parts.Size() < bufferSize {
		return Packed{slices.Concat(parts...)}
	}
	return parts
}

// head returns the parts of the file that come before the value.
func (e Entry) head(key string) Packed {
	return append(Packed{[]byte(magic + key)}, encodeList(e.Header)...)
}

func encodeList(list [][]byte) Packed {
	lengths := binary.LittleEndian.AppendUint64(nil, uint64(len(list)))
	for _, array := range list {
		lengths = binary.LittleEndian.AppendUint64(lengths, uint64(len(array)))
	}
	return append(Packed{lengths}, list...)
}

func checksumOf(parts Packed) []byte {
	var checksum uint32
	for _, part := range parts {
		checksum = crc32.Update(checksum, castagnoli, part)
	}
	return binary.LittleEndian.AppendUint32(nil, checksum)
}

// Decode checks a whole file, and keeps its value only if asked to.
func Decode(key string, file io.Reader, size int64, withValue bool) (e Entry, sound bool) {
	buffered := bufio.NewReaderSize(file, int(min(size, bufferSize)))
	checksum := crc32.New(castagnoli)
	body := &entryReader{rest: io.LimitedReader{R: io.TeeReader(buffered, checksum), N: size - checksumSize}}
	if string(body.read(uint64(len(magic)+len(key)), 1)) != magic+key {
		return Entry{}, false
	}
	e.Header = body.list()
	if withValue {
		e.Value = body.list()
	}
	if _, err := io.Copy(io.Discard, &body.rest); err != nil || body.damaged {
		return Entry{}, false
	}
	var stored uint32
	if err := binary.Read(buffered, binary.LittleEndian, &stored); err != nil || stored != checksum.Sum32() {
		return Entry{}, false
	}
	return e, true
}

// An entryReader allocates no more than the file holds, whatever its lengths claim.
type entryReader struct {
	rest    io.LimitedReader
	damaged bool
}

// read returns count items of a size in bytes.
func (r *entryReader) read(count, size uint64) []byte {
	if r.damaged || count > uint64(max(0, r.rest.N))/size {
		r.damaged = true
		return nil
	}
	content := make([]byte, count*size)
	_, err := io.ReadFull(&r.rest, content)
	r.damaged = err != nil
	return content
}

func (r *entryReader) list() (arrays [][]byte) {
	count := r.read(1, lengthSize)
	if r.damaged {
		return nil
	}
	lengths := r.read(binary.LittleEndian.Uint64(count), lengthSize)
	for length := range slices.Chunk(lengths, lengthSize) {
		arrays = append(arrays, r.read(binary.LittleEndian.Uint64(length), 1))
	}
	return arrays
}
