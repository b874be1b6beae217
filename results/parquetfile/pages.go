package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var (
	errPage = errors.New("damaged Parquet file: a page claims more than the file holds")
	errRows = errors.New("damaged Parquet file: its counts of rows disagree")
)

// An extent is one column of one row group, as the footer describes it.
type extent struct {
	start, values, expanded int64
	// pages is what the library reads, once check has passed it.
	pages []byte
}

// takeExtents notes where the chunks are.
// It makes the library read each from the start of the bytes that it is handed.
func takeExtents(chunks []format.ColumnChunk) (extents []extent) {
	for i := range chunks {
		chunk := &chunks[i].MetaData
		start := chunk.DataPageOffset
		if chunk.DictionaryPageOffset != 0 {
			start = chunk.DictionaryPageOffset
		}
		extents = append(extents, extent{start: start, values: chunk.NumValues, expanded: chunk.TotalUncompressedSize})
		chunk.DataPageOffset, chunk.DictionaryPageOffset = 0, 0
		chunk.TotalCompressedSize = math.MaxInt64
	}
	return extents
}

// check refuses sizes that cannot be true, since the library allocates on a header's word.
// It goes by the count of values, because some old writers understate a chunk's bytes.
func (e *extent) check(content []byte, rows int64, list bool) error {
	switch {
	case e.pages != nil || rows == 0:
		return nil
	case e.start < 0 || e.start > int64(len(content)):
		return errPage
	case e.values < rows || e.values > rows && !list:
		return errRows
	case e.values > MaxCells:
		return fmt.Errorf("it has over %d values, the limit", MaxCells)
	}
	var repaired []byte
	pending := content[e.start:] // what has not been copied to repaired
	rest := bytes.NewBuffer(pending)
	for left := e.values; left > 0; {
		before := len(pending) - rest.Len()
		var page format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(rest)).Decode(&page); err != nil {
			return fmt.Errorf("damaged Parquet file: %w", err)
		}
		values := int64(max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues))
		fits := page.CompressedPageSize >= 0 && int(page.CompressedPageSize) <= rest.Len()
		plausible := int64(page.UncompressedPageSize) <= e.expanded &&
			page.DictionaryPageHeader.V.NumValues <= page.UncompressedPageSize
		if !fits || !plausible || values < 0 || values > left {
			return errPage
		}
		body := rest.Next(int(page.CompressedPageSize))
		left -= values
		if header := headerWithoutValues(page); header != nil {
			repaired = append(repaired, pending[:before]...)
			repaired = append(repaired, header...)
			repaired = append(repaired, body...)
			pending = rest.Bytes()
		}
	}
	e.pages = pending[:len(pending)-rest.Len()]
	if repaired != nil {
		e.pages = append(repaired, e.pages...)
	}
	return nil
}

// headerWithoutValues returns a header that calls a page of nothing but NULLs uncompressed, or nil for any other page.
// Such a page has no bytes after its levels, and the library would fail to decompress them.
func headerWithoutValues(page format.PageHeader) []byte {
	v2 := &page.DataPageHeaderV2.V
	levels := v2.RepetitionLevelsByteLength + v2.DefinitionLevelsByteLength
	if page.Type != format.DataPageV2 || page.CompressedPageSize != levels {
		return nil
	}
	v2.IsCompressed = thrift.Null[bool]{Valid: true}
	header, _ := thrift.Marshal(new(thrift.CompactProtocol), &page) // It was decoded a moment ago.
	return header
}
