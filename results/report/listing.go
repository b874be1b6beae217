package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/boundlab/boundlab/results"
)

// The page stays a few megabytes however large the run is. The files hold the rest.
const (
	shortTable = 12 // Up to so many rows, a table is shown whole, with nothing to sort or filter it.
	maxColumns = 100
	maxText    = 200 // characters of a cell
	// A table has at most so many cells in the page, and fewer if so many tables would pass the page's limit.
	tableCells, pageCells = 200_000, 600_000
	// A further table is read back from the cache on each run, so only a small one has its rows in the page.
	maxFurtherRows = 2000
)

// A listing is a table as the page shows it.
type listing struct {
	Stage          Stage
	Name           string
	Main           bool
	Columns        []*results.Column
	Rows           [][]string // those that show without the script
	Long           *longTable // nil if those are all
	Notes          []string   // on what is left out
	Pandas, DuckDB string
}

// A longTable is what tables.js reads. Its text takes several times the memory of its numbers,
// so the template asks for one column at a time.
type longTable struct {
	Columns []*results.Column
	// Last lists the rows of the last checkpoint, if there are others too.
	Last []int

	rows []int
}

type longColumn struct {
	Name    string   `json:"name"`
	Numeric bool     `json:"numeric"`
	Shown   []string `json:"shown"`
	// Exact has the values in full where Shown rounds them, since sorting and filtering must not.
	Exact []string `json:"exact,omitempty"`
	Nulls []int    `json:"nulls,omitempty"`
}

// listings returns the tables of the given sections.
func (r Report) listings(sections ...string) (listings []listing, err error) {
	cells := r.cellsPerTable()
	for _, section := range sections {
		for _, s := range r.Stages {
			if s.Section != section {
				continue
			}
			for _, table := range s.Tables {
				listings = append(listings, r.list(s, table, table.Len(), cells))
			}
			for _, stream := range s.Further {
				table := stream.Head
				if stream.Len <= maxFurtherRows {
					table, err = stream.Table()
				}
				if err != nil {
					return nil, err
				}
				listings = append(listings, r.list(s, table, stream.Len, cells))
			}
		}
	}
	return listings, nil
}

// cellsPerTable divides the page's cells equally among the tables that could use their share.
func (r Report) cellsPerTable() int {
	var sizes []int
	for _, s := range r.Stages {
		for _, stream := range s.streams() {
			sizes = append(sizes, min(tableCells, stream.Len*len(stream.Head.Columns)))
		}
	}
	slices.Sort(sizes)
	left := pageCells
	for i, size := range sizes {
		if share := left / (len(sizes) - i); size > share {
			return share
		}
		left -= size
	}
	return tableCells
}

// list takes at most so many cells of a table, which may be only the head of one that has total rows.
func (r Report) list(s Stage, table *results.Table, total, cells int) listing {
	file := results.FileName(s.Name, table.Name)
	path := filepath.ToSlash(filepath.Join(r.Folder, file))
	l := listing{
		Stage: s, Name: strings.TrimSuffix(file, ".parquet"), Main: table.Name == "",
		Columns: table.Columns[:min(len(table.Columns), maxColumns)],
		Pandas:  "pandas.read_parquet(" + strconv.Quote(path) + ")",
		DuckDB:  "SELECT * FROM read_parquet('" + strings.ReplaceAll(path, "'", "''") + "');",
	}
	if len(l.Columns) < len(table.Columns) {
		l.notef("The page has the first %d of its %d columns.", len(l.Columns), len(table.Columns))
	}
	room := max(shortTable, cells/max(1, len(l.Columns)))
	rows, last := firstRows(min(table.Len(), room)), lastRows(table)
	switch {
	case table.Len() < total:
		l.notef("Its %d rows are in the file alone.", total)
	case total > room && last != nil && len(last) <= room:
		rows, last = last, nil
		l.notef("The page has only the last checkpoint: %d of its %d rows.", len(rows), total)
	case total > room:
		last = nil
		l.notef("The page has only the first %d of its %d rows, and sorts and filters only those.", room, total)
	}
	l.take(rows, last)
	return l
}

func (l *listing) notef(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// take fills the listing with some rows of its columns. It opens on those that are last, if any are.
func (l *listing) take(rows, last []int) {
	opening := rows
	if len(rows) > shortTable {
		l.Long = &longTable{Columns: l.Columns, Last: last, rows: rows}
		if last != nil {
			opening = last
		}
	}
	for _, row := range opening[:min(len(opening), shortTable)] {
		cells := make([]string, len(l.Columns))
		for i, c := range l.Columns {
			cells[i] = cell(c, row)
		}
		l.Rows = append(l.Rows, cells)
	}
}

// Text returns the rows of one of the columns as text.
func (t *longTable) Text(c *results.Column) longColumn {
	long := longColumn{Name: c.Name, Numeric: c.Type.Numeric(), Shown: make([]string, len(t.rows))}
	for i, row := range t.rows {
		long.Shown[i] = cell(c, row)
		if c.Null[row] {
			long.Nulls = append(long.Nulls, i)
		}
		if c.Type == results.Float && !c.Key {
			long.Exact = append(long.Exact, strconv.FormatFloat(c.Floats[row], 'g', -1, 64))
		}
	}
	return long
}

func cell(c *results.Column, row int) string {
	text := c.Short(row)
	if len(text) > maxText && utf8.RuneCountInString(text) > maxText {
		return fmt.Sprintf("%.*s…", maxText, text)
	}
	return text
}

func firstRows(count int) []int {
	rows := make([]int, count)
	for row := range rows {
		rows[row] = row
	}
	return rows
}

// lastRows lists the rows of the last checkpoint, or is nil if those are all. It gives up on a table so long
// that grouping it would hold up a run.
func lastRows(table *results.Table) (rows []int) {
	const longest = 100_000
	if table.Len() > longest {
		return nil
	}
	numbered := &results.Table{Columns: table.Keys()}
	numbers := numbered.Add(results.Field{Type: results.Int})
	for row := range table.Len() {
		numbers.Append(row)
	}
	last := numbered.Last()
	if last.Len() == table.Len() {
		return nil
	}
	for _, row := range last.Columns[len(last.Columns)-1].Ints {
		rows = append(rows, int(row))
	}
	return rows
}
