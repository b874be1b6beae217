package results

import (
	"encoding/binary"
	"errors"
)

// Texts are the values of a column of text. Their binary form is short where values repeat, and quick to read.
type Texts []string

// MarshalBinary writes the count and then, for each run of equal texts, its length, the text's size and the text.
func (t Texts) MarshalBinary() ([]byte, error) {
	if len(t) == 0 {
		return nil, nil
	}
	packed := binary.AppendUvarint(nil, uint64(len(t)))
	start := 0
	for i, text := range t {
		if i+1 < len(t) && t[i+1] == text {
			continue
		}
		packed = binary.AppendUvarint(packed, uint64(i+1-start))
		packed = binary.AppendUvarint(packed, uint64(len(text)))
		packed = append(packed, text...)
		start = i + 1
	}
	return packed, nil
}

// UnmarshalBinary reverses MarshalBinary. The texts share one string.
func (t *Texts) UnmarshalBinary(packed []byte) error {
	*t = nil
	if len(packed) == 0 {
		return nil
	}
	all, at := string(packed), 0
	next := func() int {
		number, size := binary.Uvarint(packed[at:])
		at += max(size, 0)
		return int(number)
	}
	texts := make(Texts, 0, next())
	for len(texts) < cap(texts) {
		repeats := next()
		size := next()
		if repeats <= 0 || size > len(all)-at {
			return errors.New("a column of text is cut off")
		}
		for range repeats {
			texts = append(texts, all[at:at+size])
		}
		at += size
	}
	*t = texts
	return nil
}
