package registry

import (
	"fmt"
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

// Suggest ends a message about an unknown name, with the nearest known one or else all of them.
func Suggest(name string, known []string) string {
	nearest, least := "", len(name)/3+2
	for _, candidate := range known {
		if len(name) > 100 {
			break
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < min(least, len(name)) {
			nearest, least = candidate, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there are none"
	case len(known) > 30:
		known = append(known[:30:30], "…")
	}
	return "choose from " + strings.Join(known, ", ")
}
