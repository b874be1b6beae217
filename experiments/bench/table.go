//go:build unix

package main

import (
	"cmp"
	"fmt"
	"strings"
)

// A lap is one line of the table.
type lap struct {
	what, peer string
	ours, its  timing
}

// blank stands in a cell that does not apply.
const blank = "–"

func printHeader() {
	printRow("Race", "Peer", "boundlab", "Peer's time", "Ratio",
		"Our share of peak", "Peer's share", "Our memory", "Peer's memory")
	printRow("---", "---", "---:", "---:", "---:", "---:", "---:", "---:", "---:")
}

// report prints a lap of the race that is running.
func (b *bench) report(l lap) {
	name := strings.TrimSpace(b.race + " " + l.what)
	printRow(name, cmp.Or(l.peer, blank), l.ours.time(), l.its.time(), l.ratio(),
		l.ours.shareOfPeak(), l.its.shareOfPeak(), l.ours.memory(), l.its.memory())
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func (l lap) ratio() string {
	if l.its.seconds == 0 {
		return blank
	}
	return fmt.Sprintf("%.2f×", l.its.seconds/l.ours.seconds)
}

func (t timing) shareOfPeak() string {
	if t.operations == 0 {
		return blank
	}
	return fmt.Sprintf("%.0f%%", 100*t.operations/t.seconds/peakRate())
}

func (t timing) time() string {
	switch {
	case t.seconds == 0:
		return blank
	case t.seconds < 0.01:
		return fmt.Sprintf("%.2f ms", 1000*t.seconds)
	case t.seconds < 1:
		return fmt.Sprintf("%.0f ms", 1000*t.seconds)
	}
	return fmt.Sprintf("%.2f s", t.seconds)
}

func (t timing) memory() string {
	if t.resident == 0 {
		return blank
	}
	return fmt.Sprintf("%d MB", t.resident/1e6)
}
