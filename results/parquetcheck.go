package results

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var (
	errPage = errors.New("damaged Parquet file: a page claims more than the file holds")
	errRows = errors.New("damaged Parquet file: its counts of rows disagree")
)

// checkPages refuses sizes that cannot be true, since the library allocates on a header's word.
func checkPages(content []byte, file *format.FileMetaData) error {
	rows := file.NumRows
	for _, group := range file.RowGroups {
		if rows -= group.NumRows; group.NumRows < 0 || rows < 0 || len(group.Columns) != len(file.Schema)-1 {
			return errRows
		}
		for _, column := range group.Columns {
			chunk := column.MetaData
			start := chunk.DataPageOffset
			if chunk.DictionaryPageOffset != 0 {
				start = chunk.DictionaryPageOffset
			}
			if start < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > int64(len(content))-start {
				return errPage
			}
			if err := checkChunk(content[start:][:chunk.TotalCompressedSize], chunk.TotalUncompressedSize, group.NumRows); err != nil {
				return err
			}
		}
	}
	if rows != 0 {
		return errRows
	}
	return nil
}

func checkChunk(pages []byte, expanded, rows int64) error {
	for rest := bytes.NewBuffer(pages); rest.Len() > 0; {
		var page format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(rest)).Decode(&page); err != nil {
			return fmt.Errorf("damaged Parquet file: %w", err)
		}
		values := int64(max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues))
		if page.CompressedPageSize < 0 || int(page.CompressedPageSize) > rest.Len() || int64(page.UncompressedPageSize) > expanded ||
			values < 0 || values > rows || page.DictionaryPageHeader.V.NumValues > page.UncompressedPageSize {
			return errPage
		}
		rest.Next(int(page.CompressedPageSize))
		rows -= values
	}
	if rows != 0 {
		return errRows
	}
	return nil
}
