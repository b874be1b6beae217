package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Fault is an error that one parameter causes, and is reported at its place in the spec.
type Fault struct{ Param, Message string }

func (f Fault) Error() string { return f.Param + ": " + f.Message }

// Faultf returns a Fault.
func Faultf(param, format string, args ...any) error {
	return Fault{param, fmt.Sprintf(format, args...)}
}

const (
	// longestName keeps a whole text that stands in a name's place from being compared letter by letter.
	longestName = 100
	// mostChoices keeps a message to a few lines.
	mostChoices = 30
)

// Suggest ends a message about an unknown name, with the nearest known one or else all of them.
func Suggest(name string, known []string) string {
	if nearest := nearestName(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return "there are none"
	}
	if len(known) > mostChoices {
		known = append(slices.Clone(known[:mostChoices]), "…")
	}
	return "choose from " + strings.Join(known, ", ")
}

// nearestName returns "" unless some name is within a slip: about one edit in three letters, and never all of them.
func nearestName(name string, known []string) (nearest string) {
	if len(name) > longestName {
		return ""
	}
	least := min(len(name)/3+2, len(name))
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}
