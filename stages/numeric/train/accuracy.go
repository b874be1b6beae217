package train

import (
	"fmt"
	"math"

	"github.com/boundlab/boundlab/stages/numeric/data"
)

// DefaultTolerance keeps a flow's losses and bounds within 0.1%.
const DefaultTolerance = 1e-4

// Accuracy says how much care a run is computed with. A run starts with the least that its data allows,
// and takes more until its Evidence shows that it is enough. All that follows the run then takes the same.
type Accuracy struct {
	Double bool // float64
	// Plain leaves out the network's shortcuts and the kernel's pilot, and watches each row's loss for jumps.
	Plain bool
	// Digits is how many more digits a flow's steps keep than its tolerance asks.
	Digits int
}

// FewRows is the size up to which care costs little, while the errors of single rows do not average out.
const FewRows = 128

// For returns the least accuracy, at or above a, that is worth trying on the examples.
func (a Accuracy) For(examples data.Examples) Accuracy {
	if examples.Len() <= FewRows {
		a.Digits = 1
	}
	if !LargestCell(examples).Tidy() {
		return a.Careful()
	}
	return a
}

// InDouble returns the same accuracy in float64.
func (a Accuracy) InDouble() Accuracy {
	a.Double = true
	return a
}

// Careful returns the accuracy with neither shortcuts nor float32.
func (a Accuracy) Careful() Accuracy { return Accuracy{Double: true, Plain: true, Digits: a.Digits} }

// Finer returns the next accuracy to try. One more digit is all that float32 has room for.
func (a Accuracy) Finer() Accuracy {
	a.Digits++
	if a.Digits > 1 {
		return a.Careful()
	}
	return a
}

// stepTolerance is the error allowed in a flow's step. It is a third of the tolerance,
// since what is read off between the ends of steps is less accurate.
func (s Schedule) stepTolerance() float64 { return s.Tolerance / 3 * math.Pow10(-s.Digits) }

// longestStep halves with each digit, so that a flow and its twin never agree just by taking the same few steps.
func (s Schedule) longestStep() float64 { return s.Time / 4 * math.Exp2(-float64(min(s.Digits, 6))) }

// slidingSteps is how many steps it takes to follow a kink to the default accuracy, with an error of first order.
const slidingSteps = 2000

// slack multiplies the tolerance of a step of length h, so long after its batch began. A flow that slides along a kink
// needs ten times the steps for each digit, so it gives its extra digits back once its steps are short enough.
func (s Schedule) slack(h, elapsed float64) float64 {
	if !s.Kinked || s.Digits <= 0 {
		return 1
	}
	return min(math.Pow10(s.Digits), max(1, math.Pow(elapsed/slidingSteps/h, 4)))
}

// Exhausted reports whether a flow's steps are asked for more than float64 can give.
func (s Schedule) Exhausted() bool { return !s.Descends() && s.Digits > 1 && s.stepTolerance() < 1e-15 }

// A Doubt says that a result failed its guard, and must be computed again with better accuracy.
type Doubt struct{ Better Accuracy }

func (d Doubt) Error() string { return fmt.Sprintf("the result needs the accuracy %+v", d.Better) }

// tidyLimit is the largest cell of tidy data. Beyond it, an error in the weights that is small beside
// their change can be large in a pre-activation, and one row can cross a unit's whole range within a step.
const tidyLimit = 32

// A Cell is a number in the data.
type Cell struct {
	Column int // among the features, or −1 for the target
	Value  float64
}

// Tidy reports whether the cell is of about unit size, or less.
func (c Cell) Tidy() bool { return math.Abs(c.Value) <= tidyLimit }

// LargestCell finds the feature or target of the greatest size. Pixels are never large, so it leaves them out.
func LargestCell(examples data.Examples) (largest Cell) {
	features, size := make([]float64, examples.Inputs.Width), 0.0
	for i := range examples.Len() {
		if y := examples.Targets[i]; examples.Classes == 0 && math.Abs(y) > size {
			largest, size = Cell{-1, y}, math.Abs(y)
		}
		if examples.Inputs.Pixels != nil {
			continue
		}
		data.Read(examples, i, 1, features)
		for column, x := range features {
			if math.Abs(x) > size {
				largest, size = Cell{column, x}, math.Abs(x)
			}
		}
	}
	return largest
}

// LossFloor is the loss below which errors count as absolute: a millionth of the mean squared target, or of 1 for
// classes. A squared loss can fall for ever, and no tolerance would keep its digits.
func LossFloor(examples data.Examples) float64 {
	if examples.Classes > 0 {
		return 1e-6
	}
	squares := 0.0
	for _, y := range examples.Targets {
		squares += y * y
	}
	if squares == 0 {
		return 1e-6
	}
	return 1e-6 * squares / float64(examples.Len())
}
