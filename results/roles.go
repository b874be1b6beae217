package results

import (
	"encoding/json"
	"slices"
)

// RolesEntry is the entry of a Parquet footer that says which columns are keys. Format 1 may lack it.
const RolesEntry = "boundlab.columns"

// roles are the parts of a table's fields that Parquet's schema has no place for.
type roles struct {
	Keys  []string           `json:"keys"`
	Noise map[string]float64 `json:"noise,omitempty"`
}

func (t *Table) encodeRoles() string {
	r := roles{Keys: []string{}, Noise: map[string]float64{}}
	for _, c := range t.Columns {
		if c.Key {
			r.Keys = append(r.Keys, c.Name)
		}
		if c.Noise > 0 {
			r.Noise[c.Name] = c.Noise
		}
	}
	text, _ := json.Marshal(r) // It holds only text and finite numbers.
	return string(text)
}

// SetRoles marks the keys, and sets the noise, of a table that was read from a file with the given footer.
func (t *Table) SetRoles(footer map[string]string) {
	var r roles
	_ = json.Unmarshal([]byte(footer[RolesEntry]), &r) // Without the entry, no column has a role.
	for _, c := range t.Columns {
		c.Key = slices.Contains(r.Keys, c.Name)
		c.Noise = r.Noise[c.Name]
	}
}
