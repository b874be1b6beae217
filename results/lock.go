package results

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// lockFormat is the newest format of a lock file.
const lockFormat = 1

// A Lock records what went into a run and what came out, one short line for each thing.
type Lock struct {
	Format  int               `json:"format"`
	Program string            `json:"program"`
	Spec    map[string]string `json:"spec"`    // the settings that are not defaults
	Data    map[string]string `json:"data"`    // the SHA-256 of each file
	Rows    map[string]int    `json:"rows"`    // of each table
	Columns map[string]string `json:"columns"` // a summary of each

	noise map[string]float64
}

// NewLock summarizes tables, which are given by their files' names.
func NewLock(program string, settings, data map[string]string, tables map[string]*Table) *Lock {
	l := &Lock{lockFormat, program, settings, data, map[string]int{}, map[string]string{}, map[string]float64{}}
	for file, table := range tables {
		name := strings.TrimSuffix(file, ".parquet")
		l.Rows[name] = table.Len()
		for _, c := range table.Columns {
			l.Columns[name+": "+c.Name], l.noise[name+": "+c.Name] = summarize(c), c.Noise
		}
	}
	return l
}

// The weighted mean gives each row its own weight, so that it notices values that move between rows.
const numberSummary = "nulls %d, min %g, max %g, mean %g, weighted %g"

var statistics = [4]string{"min", "max", "mean", "weighted mean"}

func summarize(c *Column) string {
	if !c.Type.Numeric() {
		sum := sha256.New()
		for row := range c.Len() {
			sum.Write(c.spell(row))
		}
		return fmt.Sprintf("digest %x", sum.Sum(nil)[:8])
	}
	nulls, s := 0, [4]float64{math.Inf(1), math.Inf(-1)}
	for row := range c.Len() {
		if c.Null[row] {
			nulls++
			continue
		}
		x, weight := c.Number(row), 2*math.Mod(float64(row+1)*math.Phi, 1)
		s = [4]float64{min(s[0], x), max(s[1], x), s[2] + x, s[3] + weight*x}
	}
	if nulls == c.Len() {
		return "all null"
	}
	s[2], s[3] = s[2]/float64(c.Len()-nulls), s[3]/float64(c.Len()-nulls)
	return fmt.Sprintf(strings.ReplaceAll(numberSummary, "%g", "%.8g"), nulls, s[0], s[1], s[2], s[3])
}

// spell writes a value of text or truth for a digest.
func (c *Column) spell(row int) []byte {
	switch {
	case c.Null[row]:
		return []byte{0}
	case c.Type == Text:
		return append(binary.AppendUvarint([]byte{1}, uint64(len(c.Texts[row]))), c.Texts[row]...)
	}
	return binary.AppendVarint([]byte{2}, c.Ints[row])
}

// Encode returns the lock as JSON, sorted.
func (l *Lock) Encode() []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(l) // it holds only text and whole numbers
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
	lockedFiles, presentFiles := slices.Collect(maps.Values(l.Data)), slices.Collect(maps.Values(now.Data))
	for _, name := range keysOf(l.Data, now.Data) { // a file that only moved is the same file
		switch was, is := l.Data[name], now.Data[name]; {
		case was != "" && is != "" && was != is:
			note("data: %s has changed (its SHA-256 was %.12s and is %.12s)", name, was, is)
		case is == "" && !slices.Contains(presentFiles, was):
			note("data: %s is no longer read", name)
		case was == "" && !slices.Contains(lockedFiles, is):
			note("data: %s is not in the lock", name)
		}
	}
	for _, name := range keysOf(l.Spec, now.Spec) {
		if was, is := l.Spec[name], now.Spec[name]; was != is {
			note("spec: %s was %s and is %s", name, cmp.Or(was, "not set"), cmp.Or(is, "not set"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Rows)) {
		if rows, exists := now.Rows[name]; !exists {
			note("result: the table %s is gone", name)
		} else if rows != l.Rows[name] {
			note("result: %s had %d rows and has %d", name, l.Rows[name], rows)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Columns)) {
		if table, _, _ := strings.Cut(name, ": "); now.Rows[table] == l.Rows[table] {
			if difference := compareSummaries(l.Columns[name], now.Columns[name], tolerance, now.noise[name]); difference != "" {
				note("result: %s: %s", name, difference)
			}
		}
	}
	return found
}

func keysOf(a, b map[string]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// compareSummaries allows a relative error in each statistic, or in a hundredth of the column's size where a statistic is smaller.
func compareSummaries(was, is string, tolerance, noise float64) string {
	var nulls [2]int
	var s [2][4]float64
	for i, summary := range []string{was, is} {
		if _, err := fmt.Sscanf(summary, numberSummary, &nulls[i], &s[i][0], &s[i][1], &s[i][2], &s[i][3]); err != nil || i > 0 && nulls[0] != nulls[1] {
			if was == is {
				return ""
			}
			return fmt.Sprintf("it was (%s) and is (%s)", was, cmp.Or(is, "gone"))
		}
	}
	size := max(math.Abs(s[0][0]), math.Abs(s[0][1]))
	for i, name := range statistics {
		a, b := s[0][i], s[1][i]
		if cmp.Compare(a, b) != 0 && !(math.Abs(a-b) <= tolerance*max(math.Abs(a), size/100)+noise && !math.IsInf(size, 0)) {
			return fmt.Sprintf("its %s was %g and is %g", name, a, b)
		}
	}
	return ""
}
