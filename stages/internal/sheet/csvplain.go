package sheet

import "strings"

// A plainReader is the shortcut for the rows that programs write: cells without quotes, of which those that must be
// numbers are bare ones, with a decimal point. It reads each number where it lies, in one pass over the line.
// It declines any other row, which the scanner then reads.
type plainReader struct {
	separator byte
	// targets has an entry for each named column. It is nil if the file or the plan allows no shortcut.
	targets []target
	plan    *plan
	cells   *Cells
}

// A target says where a column's cell goes: to a slot, to one of the texts, or nowhere.
type target struct {
	slot *slot
	text []string
}

func (f *csvFile) newPlainReader(p *plan, cells *Cells) plainReader {
	r := plainReader{separator: f.separator, plan: p, cells: cells}
	// A file of one column has rules of its own for empty rows.
	if f.separator == aligned || f.hashedRows || f.nameless != nil || f.named < 2 {
		return r
	}
	targets := make([]target, f.named)
	for i, to := range p.slots {
		if targets[to.column].slot != nil {
			return r
		}
		targets[to.column].slot = &p.slots[i]
	}
	for i, column := range p.texts {
		if targets[column].text != nil || targets[column].slot != nil {
			return r
		}
		targets[column].text = cells.Texts[i]
	}
	r.targets = targets
	return r
}

// read puts a line's cells into a row, and reports whether the line was plain. If not, the row may be half filled.
func (r *plainReader) read(line string, row int) bool {
	line = strings.TrimSuffix(line, "\r")
	// It may be a comment, or an empty row, if it starts with anything but a cell's first character.
	if r.targets == nil || line == "" || line[0] == '#' || line[0] == r.separator || line[0] <= ' ' || line[0] >= 0x80 {
		return false
	}
	for column, to := range r.targets {
		var length int
		if to.slot != nil {
			var x float64
			x, length = leadingNumber(line)
			if length == 0 {
				return false
			}
			r.cells.Numbers[to.slot.matrix][row*r.plan.widths[to.slot.matrix]+to.slot.offset] = x
		} else {
			length = indexOrEnd(line, r.separator)
			cell := strings.TrimSpace(line[:length])
			if strings.HasPrefix(cell, `"`) {
				return false
			}
			if to.text != nil {
				to.text[row] = cell
			}
		}
		if length == len(line) {
			return column == len(r.targets)-1
		}
		if line[length] != r.separator {
			return false
		}
		line = line[length+1:]
	}
	return false
}
