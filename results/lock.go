package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// lockFormat is the newest format of a lock file. Format 1 has no logarithmic means, and fewer of a command's files.
const lockFormat = 2

// A Lock records what went into a run and what came out, one short line for each thing.
type Lock struct {
	Format  int               `json:"format"`
	Program string            `json:"program"`
	Spec    map[string]string `json:"spec"`    // the settings that are not defaults
	Data    map[string]string `json:"data"`    // the SHA-256 of each file
	Rows    map[string]int    `json:"rows"`    // of each table
	Columns map[string]string `json:"columns"` // a summary of each

	// OtherPrograms says that the run handed files to programs of the user's.
	OtherPrograms bool `json:"-"`

	columns map[string]*streamedColumn // that a new lock summarizes
}

// NewLock summarizes tables, which are given by their files' names.
func NewLock(program string, settings, data map[string]string, tables map[string]Stream) (*Lock, error) {
	l := &Lock{
		Format: lockFormat, Program: program, Spec: settings, Data: data,
		Rows: map[string]int{}, Columns: map[string]string{}, columns: map[string]*streamedColumn{},
	}
	for file, table := range tables {
		name := strings.TrimSuffix(file, ".parquet")
		l.Rows[name] = table.Len
		for index, declared := range table.Head.Columns {
			c := &streamedColumn{Field: declared.Field, table: table, index: index}
			l.Columns[name+": "+c.Name] = summarize(c)
			l.columns[name+": "+c.Name] = c
			if c.err != nil {
				return nil, c.err
			}
		}
	}
	return l, nil
}

// Encode returns the lock as JSON, sorted.
func (l *Lock) Encode() []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(l) // It holds only text and whole numbers.
	return text.Bytes()
}

// DecodeLock reverses Encode.
func DecodeLock(content []byte) (*Lock, error) {
	var l Lock
	err := json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &l)
	switch {
	case l.Format > lockFormat:
		return nil, fmt.Errorf("it has format %d, which needs a newer boundlab", l.Format)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case l.Format < 1 || len(l.Rows) == 0:
		return nil, errors.New("it is not a lock file")
	}
	return &l, nil
}

// Differences says how a new run differs from the lock, causes first. A column that only the new run has is none.
func (l *Lock) Differences(now *Lock, tolerance float64) (found []string) {
	note := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	found = l.dataDifferences(now)
	for _, name := range KeysOf(l.Spec, now.Spec) {
		if was, is := l.Spec[name], now.Spec[name]; was != is {
			note("spec: %s was %s and is %s", name, cmp.Or(was, "not set"), cmp.Or(is, "not set"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Rows)) {
		rows, exists := now.Rows[name]
		if !exists {
			note("result: the table %s is gone", name)
		} else if rows != l.Rows[name] {
			note("result: %s had %d rows and has %d", name, l.Rows[name], rows)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Columns)) {
		table, _, _ := strings.Cut(name, ": ")
		if now.Rows[table] != l.Rows[table] { // That is already noted, and changes every column.
			continue
		}
		difference := compareSummary(l.Columns[name], now.Columns[name], now.columns[name], tolerance)
		if difference != "" {
			note("result: %s: %s", name, difference)
		}
	}
	return found
}

// dataDifferences compares the files that were read.
func (l *Lock) dataDifferences(now *Lock) (found []string) {
	changed, gone, added := CompareFiles(l.Data, now.Data)
	for _, name := range changed {
		was, is := l.Data[name], now.Data[name]
		found = append(found, fmt.Sprintf("data: %s has changed (its SHA-256 was %.12s and is %.12s)", name, was, is))
	}
	if l.Format == 1 && now.OtherPrograms { // Which of their files count has changed since.
		return found
	}
	for _, name := range gone {
		found = append(found, fmt.Sprintf("data: %s is no longer read", name))
	}
	for _, name := range added {
		found = append(found, fmt.Sprintf("data: %s is not in the lock", name))
	}
	return found
}

// CompareFiles takes two mappings from files' names to their digests. A file that only moved is the same file.
func CompareFiles(before, after map[string]string) (changed, gone, added []string) {
	digestsBefore := slices.Sorted(maps.Values(before))
	digestsAfter := slices.Sorted(maps.Values(after))
	for _, name := range KeysOf(before, after) {
		was, is := before[name], after[name]
		_, stillRead := slices.BinarySearch(digestsAfter, was)
		_, wasRead := slices.BinarySearch(digestsBefore, is)
		switch {
		case was != "" && is != "" && was != is:
			changed = append(changed, name)
		case is == "" && !stillRead:
			gone = append(gone, name)
		case was == "" && !wasRead:
			added = append(added, name)
		}
	}
	return changed, gone, added
}

// KeysOf returns the keys of two maps, sorted.
func KeysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
