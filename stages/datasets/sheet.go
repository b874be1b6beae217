package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// A sheet is a file of rows under a header.
type sheet interface {
	fmt.Stringer
	// columns returns the header, with "" for a column that is no data, such as an index.
	columns() []string
	// read returns each group of numeric columns as a matrix, and each textual column. It fails if there are no rows.
	read(numeric [][]int, textual []int) (cells, error)
	// table returns all the named columns, with the types that their values suggest.
	table() (*results.Table, error)
}

type cells struct {
	numbers [][]float64
	texts   [][]string
	lines   []int // of each row, as an editor or a spreadsheet numbers it
}

func newCells(rows int, numeric [][]int, textual []int) (c cells) {
	for _, group := range numeric {
		c.numbers = append(c.numbers, make([]float64, rows*len(group)))
	}
	for range textual {
		c.texts = append(c.texts, make([]string, rows))
	}
	c.lines = make([]int, rows)
	return c
}

func namedColumns(s sheet) []int {
	return slices.DeleteFunc(data.Range(0, len(s.columns())), func(column int) bool { return s.columns()[column] == "" })
}

// openSheet reads up to the header, which names the column hint unless that is empty.
func openSheet(job *registry.Job, name string, content []byte, hint string) (_ sheet, err error) {
	if bytes.HasPrefix(content, gzipMagic) {
		var stream io.Reader
		if stream, err = expand(content); err == nil {
			content, err = io.ReadAll(stream)
		}
	}
	var opened sheet
	switch {
	case err != nil:
	case bytes.HasPrefix(content, []byte("PAR1")):
		opened, err = openParquet(job, name, content)
	case bytes.HasPrefix(content, []byte("PK\x03\x04")) || bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")):
		err = errors.New("this is a workbook or an archive: save it as CSV or Parquet")
	default:
		opened, err = openCSV(job.For, name, content, hint)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	seen := map[string]bool{}
	for _, column := range opened.columns() {
		if seen[column] && column != "" {
			return nil, fmt.Errorf("%s: two columns are named %q", name, column)
		}
		seen[column] = true
	}
	return opened, nil
}

// columnName tidies a name, and blanks those that pandas gives its index.
func columnName(written string) string {
	name := norm.NFC.String(strings.TrimSpace(written))
	if strings.HasPrefix(name, "Unnamed: ") || strings.HasPrefix(name, "__index_level_") {
		return ""
	}
	return name
}

// findColumn allows another letter case, unless that leaves a choice.
func findColumn(header []string, name string) int {
	name = columnName(name)
	if exact := slices.Index(header, name); exact >= 0 && name != "" {
		return exact
	}
	similar := func(column string) bool { return column != "" && strings.EqualFold(column, name) }
	if at := slices.IndexFunc(header, similar); !slices.ContainsFunc(header[at+1:], similar) {
		return at
	}
	return -1
}

func findColumns(header, names []string) (found []int, err error) {
	exact := map[string]int{} // wide files would make the search quadratic
	for at, column := range header {
		exact[column] = at
	}
	for _, name := range names {
		at, ok := exact[name]
		if !ok {
			at = findColumn(header, name)
		}
		if at < 0 {
			known := slices.DeleteFunc(slices.Clone(header), func(column string) bool { return column == "" })
			return nil, fmt.Errorf("there is no column %q: %s", name, registry.Suggest(name, known))
		}
		found = append(found, at)
	}
	return found, nil
}

func place(s sheet, line, column int) string {
	return fmt.Sprintf("%s, row %d, column %q", s, line, s.columns()[column])
}
