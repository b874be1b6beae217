package results

import (
	"encoding/binary"
	"math"
)

// Identify appends bytes that are equal for two rows, of any tables, exactly if their values in the columns are.
func Identify(id []byte, columns []*Column, row int) []byte {
	for _, c := range columns {
		switch {
		case c.Null[row]:
			id = append(id, 0)
		case c.Type == Text:
			id = append(binary.AppendUvarint(append(id, 1), uint64(len(c.Texts[row]))), c.Texts[row]...)
		case c.Type != Float:
			id = binary.AppendVarint(append(id, 2), c.Ints[row])
		case c.Floats[row] == math.Trunc(c.Floats[row]) && math.Abs(c.Floats[row]) < 1<<62:
			id = binary.AppendVarint(append(id, 2), int64(c.Floats[row]))
		default:
			id = binary.LittleEndian.AppendUint64(append(id, 3), math.Float64bits(c.Floats[row]))
		}
	}
	return id
}

// Groups collects the rows that agree in the columns, in order of first appearance.
func Groups(columns []*Column, rows int) (groups [][]int) {
	if len(columns) == 0 && rows > 0 {
		all := make([]int, rows)
		for row := range all {
			all[row] = row
		}
		return [][]int{all}
	}
	seen := map[string]int{}
	var id []byte
	for row := range rows {
		id = Identify(id[:0], columns, row)
		group, known := seen[string(id)]
		if !known {
			group, seen[string(id)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], row)
	}
	return groups
}
