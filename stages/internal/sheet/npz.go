package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// An npz is a zip archive of NumPy arrays. Each is a column, and its first axis runs over the rows.
type npz struct {
	*Sheet
	members []*zip.File
	arrays  []*array // nil until they are used
}

func openNPZ(s *Sheet, content []byte, hints Hints) (format, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf("it is a cut-off or damaged .npz file or workbook: %w", err)
	}
	var names []string
	z := &npz{Sheet: s}
	for _, member := range archive.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			names = append(names, name)
			z.members = append(z.members, member)
		}
	}
	if names == nil {
		return nil, errWorkbook
	}
	z.arrays = make([]*array, len(names))
	return columnar{s, z}, s.setHeader(newColumns(names), hints)
}

// Width loads an array.
func (z *npz) Width(column int) (int, error) {
	if z.arrays[column] == nil {
		a, err := z.load(z.members[column])
		if err != nil {
			return 0, fmt.Errorf("array %q: %w", z.Columns[column].Name, err)
		}
		a.keepDigits = z.verbatim[column]
		z.arrays[column] = a
	}
	return z.arrays[column].width, nil
}

func (z *npz) load(member *zip.File) (*array, error) {
	const deflateRatio = 1032 // the most that deflate can reach
	size := member.UncompressedSize64
	if size > MaxBytes {
		return nil, ErrTooLarge
	}
	if size/deflateRatio > member.CompressedSize64 {
		return nil, errCutOff
	}
	if err := z.reserve(int(size)); err != nil {
		return nil, err
	}
	stream, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	content := make([]byte, size)
	if _, err := z.drain(stream, content); err != nil { // The library holds the stream to its size and checksum.
		return nil, err
	}
	return parseArray(content)
}

func (z *npz) rows(columns []int) (int, error) {
	first := columns[0]
	for _, column := range columns {
		if z.arrays[column].rows != z.arrays[first].rows {
			return 0, fmt.Errorf("the array %q has %d rows, and %q has %d: name the arrays to use in features",
				z.Columns[first].Name, z.arrays[first].rows, z.Columns[column].Name, z.arrays[column].rows)
		}
	}
	return z.arrays[first].rows, nil
}

func (z *npz) Column(column int) (*results.Column, error) {
	a := z.arrays[column]
	return a.decode(0, a.rows), nil
}

func (z *npz) Parts() int { return 1 }

func (z *npz) Scan(_ int, columns []int, visit func(int, []*results.Column) error) error {
	const step = 256 // So few rows of all the columns stay in the processor's cache.
	rows := z.arrays[columns[0]].rows
	batch := make([]*results.Column, len(columns))
	for first := 0; first < rows; first += step {
		for i, column := range columns {
			batch[i] = z.arrays[column].decode(first, min(rows, first+step))
		}
		if err := visit(first, batch); err != nil {
			return err
		}
	}
	return nil
}
