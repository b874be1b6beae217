package surrogate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/gp"
)

// derivativePrefix starts the column of an input's predicted derivative.
const derivativePrefix = "d_"

// refuseUndeclaredGradients catches columns of derivatives that became inputs, as all columns without a role do.
// They would flatter every score, and no new design has them.
func refuseUndeclaredGradients(names []string) error {
	for _, name := range names {
		of, hasPrefix := strings.CutPrefix(name, derivativePrefix)
		if hasPrefix && slices.Contains(names, of) {
			return registry.Faultf("data", "its column %q is an input, and is named like the derivative in %q: "+
				"list it in the dataset's gradients or ignore, or rename it", name, of)
		}
	}
	return nil
}

// explain names the columns whose derivatives contradict the values, each with the likely mistake.
func explain(found gp.Contradictions, names []string, header dataset.Header) error {
	const listed = 10
	var faults []string
	for _, c := range found[:min(len(found), listed)] {
		column := fmt.Sprintf("the derivative in %q", names[c.Input])
		for _, pair := range header.Gradients {
			if pair.Name == names[c.Input] {
				column = fmt.Sprintf("the column %q", pair.Value)
			}
		}
		faults = append(faults, column+" "+mistake(c, names))
	}
	if len(found) > listed {
		faults = append(faults, fmt.Sprintf("and %d more are wrong", len(found)-listed))
	}
	return registry.Faultf("data", "its gradients contradict its values: %s. Correct them, or set use_gradients: false. "+
		"If they are right as they are, set check_gradients: false", strings.Join(faults, "; "))
}

// mistake says what is wrong with a column.
func mistake(c gp.Contradiction, names []string) string {
	const degrees = 180 / math.Pi
	const roughness = 0.15 // of a factor that rests on slopes fitted to the values alone
	near := func(factor float64) bool { return math.Abs(c.Factor/factor-1) < roughness }
	switch {
	case c.Belongs != c.Input:
		return fmt.Sprintf("follows the slope in %q, not %q (are columns swapped?)", names[c.Belongs], names[c.Input])
	case c.Factor == 0:
		return fmt.Sprintf("is zero, and the slope in %q is not (leave a cell empty if it was not computed)", names[c.Input])
	}
	cause := "is it in other units?"
	switch {
	case near(-1):
		cause = "is its sign wrong?"
	case near(degrees):
		cause = "is it per radian, and the input in degrees?"
	case near(1 / degrees):
		cause = "is it per degree, and the input in radians?"
	}
	return fmt.Sprintf("is about %.3g times the slope in %q (%s)", c.Factor, names[c.Input], cause)
}
