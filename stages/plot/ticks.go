package plot

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// An extent is the least and the greatest of some numbers.
type extent struct{ low, high float64 }

var noExtent = extent{math.Inf(1), math.Inf(-1)}

// with returns the extent that also covers those of the values that are finite.
func (e extent) with(values ...float64) extent {
	for _, x := range values {
		if !math.IsInf(x, 0) {
			e = extent{min(e.low, x), max(e.high, x)}
		}
	}
	return e
}

// setNames makes an axis of the places 0, 1, …, with room for so many of their names.
func setNames(axis *plot.Axis, names []string, room int) {
	axis.Min, axis.Max = -0.5, float64(len(names))-0.5
	axis.Scale, axis.Tick.Marker = plot.LinearScale{}, namedTicks(names, room)
}

func setRange(axis *plot.Axis, low, high float64, log bool) {
	if log {
		air := math.Pow(high/low, 0.04)
		if air < 1+1e-9 {
			air = 2
		}
		axis.Min, axis.Max, axis.Scale, axis.Tick.Marker = low/air, high*air, plot.LogScale{}, plot.TickerFunc(logTicks)
		return
	}
	air := (high - low) * 0.04
	if air <= 1e-12*math.Abs(low) {
		air = max(math.Abs(low)/10, 1e-3)
	}
	axis.Min, axis.Max = low-air, high+air
}

// label writes a number in few characters.
func label(x float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	if size := math.Abs(rounded); size == 0 || size >= 1e-3 && size < 1e6 {
		return strings.Replace(strconv.FormatFloat(rounded+0, 'f', -1, 64), "-", "−", 1)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−").Replace(strconv.FormatFloat(rounded, 'e', -1, 64))
}

// linearTicks marks multiples of 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) (ticks []plot.Tick) {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 7 {
			step *= factor
		}
	}
	for k := math.Ceil(low / step); k*step <= high && len(ticks) < 10; k++ {
		ticks = append(ticks, plot.Tick{Value: k * step, Label: label(k*step+0, 12)})
	}
	return ticks
}

// logTicks labels powers of ten, and 2 and 5 times them where there is room.
func logTicks(low, high float64) (ticks []plot.Tick) {
	decades := math.Log10(high) - math.Log10(low)
	if decades < 0.8 {
		return linearTicks(low, high)
	}
	every := int(math.Ceil(decades / 7))
	for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
		for digit := 1; digit < 10 && (digit == 1 || every == 1); digit++ {
			tick := plot.Tick{Value: float64(digit) * math.Pow10(power)}
			if digit == 1 && power%every == 0 || decades < 2.5 && (digit == 2 || digit == 5) {
				tick.Label = label(tick.Value, 3)
			}
			if tick.Value >= low && tick.Value <= high {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

// namedTicks labels the positions 0, 1, …, leaving some out if there are many.
func namedTicks(names []string, room int) (ticks plot.ConstantTicks) {
	every := (len(names) + room - 1) / room
	for i := 0; i < len(names); i += every {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: legibleWithin(maxTickText, names[i])})
	}
	return ticks
}
