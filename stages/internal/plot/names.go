package plot

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

type namesParam = registry.Either[[]registry.Named[string], string]

// The most characters of a value that are shown: anywhere, and on an axis, where it takes its room from the panels.
const maxName, maxTickName = 200, 48

// names says what a figure calls columns and their values. What has no name of the user's is plain text.
type names struct {
	byKey  map[string]tex.Text
	listed []tex.Text // the legend's, in order
	used   map[string]bool
}

func parseNames(param namesParam) (*names, error) {
	n := &names{byKey: map[string]tex.Text{}, used: map[string]bool{}}
	for _, name := range param.List {
		text, err := parseLabel("names", name)
		if err != nil {
			return n, err
		}
		n.listed = append(n.listed, text)
	}
	if param.One == nil {
		return n, nil
	}
	for _, entry := range *param.One {
		text, err := parseLabel("names", entry.Value)
		if err != nil {
			return n, err
		}
		n.byKey[entry.Name] = text
	}
	return n, nil
}

func (n *names) find(key string) (tex.Text, bool) {
	text, found := n.byKey[key]
	if found {
		n.used[key] = true
	}
	return text, found
}

func (n *names) column(name string) tex.Text {
	if text, found := n.find(name); found {
		return text
	}
	return tex.Plain(name)
}

// levels names the groups of rows that share a value of a column. It puts numbers in order, and leaves text as it
// comes. A value's key is VALUE or, where two columns have that value, COLUMN=VALUE.
func (n *names) levels(c *results.Column, groups [][]int, limit int) []level {
	if c == nil {
		return []level{{rows: groups[0]}}
	}
	if c.Type.Numeric() {
		slices.SortFunc(groups, func(a, b []int) int { return c.Compare(a[0], b[0]) })
	}
	keys := n.keysOfValues(c)
	levels := make([]level, len(groups))
	for i, rows := range groups {
		levels[i] = level{rows: rows, label: shown(c, rows[0], limit)}
		if key, found := keys[c.String(rows[0])]; found {
			levels[i].label, levels[i].renamed = n.find(key)
		}
	}
	return levels
}

// keysOfValues spells the keys as a column spells its values, so that 1e-3 finds 0.001.
func (n *names) keysOfValues(c *results.Column) map[string]string {
	keys := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(n.byKey)) {
		value, qualified := strings.CutPrefix(key, c.Name+"=")
		x, err := strconv.ParseFloat(value, 64)
		if err == nil && c.Type.Numeric() {
			value = results.Format(x)
		}
		if _, taken := keys[value]; qualified || !taken {
			keys[value] = key
		}
	}
	return keys
}

// shown is a value that has no name.
func shown(c *results.Column, row, limit int) tex.Text {
	if c.Type == results.Float && !c.Null[row] {
		return number(c.Floats[row], 4, needsExponent(c.Floats[row]))
	}
	return tex.Shortened(strings.ReplaceAll(c.Short(row), "\n", " "), limit)
}

// applyList gives the listed names to the columns drawn or, if one column is drawn in colours, to those.
func (n *names) applyList(columns []string, colors []level, colored bool) error {
	switch {
	case n.listed == nil:
	case colored && len(columns) <= 1 && len(n.listed) == len(colors):
		for i := range colors {
			colors[i].label = n.listed[i]
		}
	case colored && len(columns) <= 1:
		return registry.Faultf("names", "it lists %d, and the colours are %d", len(n.listed), len(colors))
	case len(n.listed) == len(columns):
		for i, column := range columns {
			n.byKey[column], n.used[column] = n.listed[i], true
		}
	default:
		return registry.Faultf("names", "it lists %d, and the columns drawn are %d", len(n.listed), len(columns))
	}
	return nil
}

// unused lists the keys that named nothing, which may be misspelt.
func (n *names) unused() (keys []string) {
	for key := range n.byKey {
		if !n.used[key] {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
