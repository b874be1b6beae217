package parquetfile

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/boundlab/boundlab/results"
)

// Read returns one of a run's tables, and its footer.
func Read(folder results.Folder, name string) (*results.Table, map[string]string, error) {
	path := filepath.Join(folder.Path, name)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	table, footer, err := Decode(content)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, footer, nil
}

// Decode is Read for a file in memory.
func Decode(content []byte) (*results.Table, map[string]string, error) {
	file, err := Open(content)
	if err != nil {
		return nil, nil, err
	}
	if file.Rows*len(file.Names) > MaxCells {
		return nil, nil, fmt.Errorf("it has over %d cells, the limit", MaxCells)
	}
	table := &results.Table{Columns: make([]*results.Column, len(file.Names))}
	for index := range table.Columns {
		if table.Columns[index], err = file.Column(index); err != nil {
			return nil, nil, err
		}
	}
	table.SetRoles(file.Footer)
	return table, file.Footer, nil
}
