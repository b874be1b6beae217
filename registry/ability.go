package registry

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// An Ability is something that a stage may ask of those before it, in words that follow "it needs".
type Ability string

// Gives holds a kind's abilities, each with the condition for it, or "" if there is none.
type Gives map[Ability]string

// fitsReference returns the tables of which stage works with which, one for each section that has abilities to give.
func (r Registry) fitsReference() string {
	askers := r.Where(func(kind *Kind) bool { return kind.Asks != nil })
	var page strings.Builder
	for _, section := range Sections {
		givers := r.In(section).Where(func(kind *Kind) bool { return kind.Gives != nil })
		if len(givers) == 0 {
			continue
		}
		fmt.Fprintf(&page, "\n| With the %s | `%s` |\n", section, strings.Join(givers.Names(), "` | `"))
		fmt.Fprintf(&page, "|%s\n", strings.Repeat(" --- |", 1+len(givers)))
		for _, asker := range askers.Where(func(kind *Kind) bool { return r.follows(kind, section) }) {
			fmt.Fprintf(&page, "| `%s` |", asker.Name)
			for _, giver := range givers {
				fmt.Fprintf(&page, " %s |", r.Fit(asker, giver))
			}
			page.WriteString("\n")
		}
	}
	if page.Len() == 0 {
		return ""
	}
	return "\n## What works with what\n\n`check` refuses a pair that does not fit, and says why.\n" + page.String()
}

// follows reports whether a kind takes a value from an earlier section, by itself or through its inputs.
func (r Registry) follows(kind *Kind, section Section) bool {
	for _, p := range kind.Params {
		link, isLink := reflect.New(p.Type).Interface().(Linker)
		if !isLink {
			continue
		}
		_, wanted := link.Target()
		for _, input := range r {
			earlier := slices.Index(Sections, input.Section) < slices.Index(Sections, kind.Section)
			if !earlier || input.Value == nil || !input.Value.AssignableTo(wanted) {
				continue
			}
			if input.Section == section || r.follows(input, section) {
				return true
			}
		}
	}
	return false
}

// Fit says whether one kind has what another asks of its section: "yes", "no", or the conditions.
func (r Registry) Fit(asker, giver *Kind) string {
	var conditions []string
	for _, ability := range asker.Asks {
		gives := func(kind *Kind) bool {
			_, ok := kind.Gives[ability]
			return ok
		}
		condition := giver.Gives[ability]
		switch {
		case !slices.ContainsFunc(r.In(giver.Section), gives): // It is asked of another section.
		case !gives(giver):
			return "no"
		case condition != "" && !slices.Contains(conditions, condition):
			conditions = append(conditions, condition)
		}
	}
	if conditions == nil {
		return "yes"
	}
	return strings.Join(conditions, "; ")
}
