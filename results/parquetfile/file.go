// Package parquetfile reads the Parquet files of any writer: users' datasets, and a run's own tables.
// It is apart from results, which every stage imports, so that a change to it retrains nothing.
//
// Start at Read for a whole table, and at Open for some columns of a large file.
package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/boundlab/boundlab/results"
)

// MaxCells bounds what is read from a Parquet file.
const MaxCells = 1 << 29

// A File is any writer's file.
// A column is checked only when it is read, so an unused one cannot refuse the file.
type File struct {
	Names  []string
	Footer map[string]string
	Rows   int

	content []byte
	groups  []parquet.RowGroup
	starts  []int      // the first row of each group
	extents [][]extent // by row group and leaf
	fields  []schemaField
}

// A schemaField says how to read a top-level column.
type schemaField struct {
	converter
	leaf    int
	list    bool
	refusal error // why it cannot be read
	// levels holds the repetition levels of a list's values, which all its rows must share. Width finds them.
	levels []int
}

// survive turns a panic into an error. The library panics on some damaged files.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("damaged Parquet file: %v", cause)
	}
}

// IsParquet reports whether content starts as a Parquet file does.
func IsParquet(content []byte) bool {
	encrypted := bytes.HasPrefix(content, []byte("PARE")) && bytes.HasSuffix(content, []byte("PARE"))
	return encrypted || bytes.HasPrefix(content, []byte("PAR1"))
}

// Open reads a file's footer.
func Open(content []byte) (_ *File, err error) {
	defer survive(&err)
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, explain(err)
	}
	f := &File{Footer: map[string]string{}, content: content, groups: file.RowGroups()}
	metadata := file.Metadata()
	for _, group := range metadata.RowGroups {
		if group.NumRows < 0 {
			return nil, errRows
		}
		if group.NumRows > int64(MaxCells-f.Rows) {
			return nil, fmt.Errorf("it has over %d rows, the limit", MaxCells)
		}
		f.starts = append(f.starts, f.Rows)
		f.Rows += int(group.NumRows)
		f.extents = append(f.extents, takeExtents(group.Columns))
	}
	for _, entry := range metadata.KeyValueMetadata {
		f.Footer[entry.Key] = entry.Value
	}
	leaves := leavesOf(metadata.Schema)
	for _, column := range file.Root().Columns() {
		f.Names = append(f.Names, column.Name())
		f.fields = append(f.fields, fieldOf(column, leaves))
	}
	return f, nil
}

// explain says why the library could not open a file. It has no error value for encryption.
func explain(err error) error {
	if strings.Contains(err.Error(), "DecryptionConfig") {
		return errors.New("the Parquet file is encrypted: save a copy without encryption")
	}
	return fmt.Errorf("damaged or cut-off Parquet file: %w", err)
}

// isList reports whether a column's cells are lists.
func (f *File) isList(index int) bool { return f.fields[index].list }

// KeepDigits makes a column of long whole numbers read as text, since doubles would merge some of them.
func (f *File) KeepDigits(index int) {
	if field := &f.fields[index]; field.digits != nil && !field.list {
		field.converter = asText(field.digits)
	}
}

// Width checks a column, and counts the values in each of its cells. Call it before Scan.
func (f *File) Width(index int) (width int, err error) {
	defer survive(&err)
	field := &f.fields[index]
	err = field.refusal
	for part := 0; part < f.Parts() && err == nil; part++ {
		err = f.extents[part][field.leaf].check(f.content, f.groups[part].NumRows(), field.list)
	}
	if err == nil && field.list && field.levels == nil {
		field.levels, err = f.firstLevels(field)
	}
	return max(1, len(field.levels)), f.inColumn(index, err)
}

func (f *File) inColumn(index int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %q: %w", f.Names[index], err)
}

// Column decodes a column that is no list.
func (f *File) Column(index int) (c *results.Column, err error) {
	defer survive(&err)
	if f.isList(index) {
		return nil, f.inColumn(index, errors.New("its cells are lists, which can only be features"))
	}
	if _, err := f.Width(index); err != nil {
		return nil, err
	}
	c = f.newColumn(index)
	c.Grow(f.Rows)
	for part, group := range f.groups {
		reader := f.newReader(part, &f.fields[index])
		err := reader.read(c, int(group.NumRows()))
		reader.close()
		if err != nil {
			return nil, f.inColumn(index, err)
		}
	}
	return c, nil
}

func (f *File) newColumn(index int) *results.Column {
	return &results.Column{Field: results.Field{Name: f.Names[index], Type: f.fields[index].kind}}
}

// Parts counts the parts that can be scanned at once.
func (f *File) Parts() int { return len(f.groups) }

// A scan takes about scanValues values at a time, which fit in the processor's cache.
// It takes at least scanRows rows, so that a wide file is not read row by row.
const (
	scanValues = 1 << 15
	scanRows   = 64
)

// Scan visits some columns of one part, a few rows at a time, with the number of the first row.
// The values of a list follow one another in its column. The visit must not keep the columns.
func (f *File) Scan(part int, indices []int, visit func(first int, columns []*results.Column) error) (err error) {
	defer survive(&err)
	readers := make([]*chunkReader, len(indices))
	columns := make([]*results.Column, len(indices))
	width := 1
	for i, index := range indices {
		columns[i] = f.newColumn(index)
		readers[i] = f.newReader(part, &f.fields[index])
		defer readers[i].close()
		width += max(1, len(f.fields[index].levels))
	}
	start := f.starts[part]
	end := start + int(f.groups[part].NumRows())
	step := max(scanRows, scanValues/width)
	for first := start; first < end; first += step {
		for i, c := range columns {
			empty(c)
			if err := readers[i].read(c, min(step, end-first)); err != nil {
				return f.inColumn(indices[i], err)
			}
		}
		if err := visit(first, columns); err != nil {
			return err
		}
	}
	return nil
}

// empty drops a column's values, and keeps their room.
func empty(c *results.Column) {
	c.Null = c.Null[:0]
	c.Ints = c.Ints[:0]
	c.Floats = c.Floats[:0]
	c.Texts = c.Texts[:0]
}

// firstLevels returns the repetition levels of the first list that is not missing.
func (f *File) firstLevels(field *schemaField) ([]int, error) {
	for part, group := range f.groups {
		reader := f.newReader(part, field)
		defer reader.close()
		for range group.NumRows() {
			list, err := reader.nextList()
			if err != nil {
				return nil, err
			}
			if !isMissingList(list) {
				return levelsOf(list), nil
			}
		}
	}
	return nil, errors.New("all its lists are empty")
}
