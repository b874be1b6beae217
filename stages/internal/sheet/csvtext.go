package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is the limit on a line's bytes. It leaves room for half a million numbers.
const maxLine = 16 << 20

// decodeText returns a file's text, with lines that end in LF or CRLF.
func (s *Sheet) decodeText(content []byte) (text string, err error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if len(content) > 0 && content[0] >= 0xfe { // UTF-16's byte-order mark starts with 0xfe or 0xff.
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		if err != nil {
			return "", err
		}
	}
	text = unsafe.String(unsafe.SliceData(content), len(content)) // A copy would double the memory.
	if err := s.checkText(text); err != nil {
		return "", err
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for start := 0; len(text)-start > maxLine; {
		end := strings.LastIndexByte(text[start:][:maxLine+1], '\n')
		if end < 0 {
			return "", fmt.Errorf("line %d is over 16 MiB, the limit", 1+strings.Count(text[:start], "\n"))
		}
		start += end + 1
	}
	return text, nil
}

// checkText refuses what is not UTF-8 text. Each thread makes both tests on a block while that is in its cache.
func (s *Sheet) checkText(text string) error {
	blocks := blocksOfLines(text)
	invalid := make([]bool, len(blocks))
	hasNUL := make([]bool, len(blocks))
	s.job.For(len(blocks), func(i int) {
		invalid[i] = !utf8.ValidString(blocks[i])
		hasNUL[i] = strings.Contains(blocks[i], "\x00")
	})
	if slices.Contains(invalid, true) {
		return errors.New("it is not UTF-8 text: save it as CSV UTF-8")
	}
	if slices.Contains(hasNUL, true) {
		before, _, _ := strings.Cut(text, "\x00")
		return fmt.Errorf("line %d has a NUL byte, so it is not UTF-8 text: save it as CSV UTF-8",
			1+strings.Count(before, "\n"))
	}
	return nil
}

// blocksOfLines cuts text at the first end of a line after each chunkBytes.
func blocksOfLines(text string) (blocks []string) {
	for text != "" {
		end := min(len(text), chunkBytes)
		end = min(len(text), end+lineEnd(text[end:])+1)
		blocks = append(blocks, text[:end])
		text = text[end:]
	}
	return blocks
}
