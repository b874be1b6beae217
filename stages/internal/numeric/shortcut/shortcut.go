// Package shortcut lists the ways in which the numerics leave the plain formulas, and counts their uses.
// The property tests read the counts, so that no shortcut can drop out of their reach unnoticed.
package shortcut

import "sync/atomic"

// A Shortcut is a quicker way to a number. Each comment names the guard that shows it safe.
type Shortcut int

// The shortcuts.
const (
	// SinglePrecision needs tidy data and a run that moves far beyond its rounding: see train.Accuracy.
	SinglePrecision Shortcut = iota
	// RowSpan trains an mlp's first layer in the span of the rows. It needs tidy data, and a flow's twin must agree.
	RowSpan
	// TrackedProduct measures what it misses as it goes, and a flow's twin must agree.
	TrackedProduct
	// SparseProduct skips only zeros, so it is exact.
	SparseProduct
	// PilotQuadrature places nodes by a corner of the kernel. They must integrate the run's whole trace.
	PilotQuadrature
	// HermiteSeries sums an infinite-width kernel only where Parseval's identity shows the rest to be negligible.
	HermiteSeries
	// ExpandedDistances needs every point to lie near the centre.
	ExpandedDistances
	// IterativeSolver has its residual measured afresh, beside the training error too.
	IterativeSolver
	// Count is the number of shortcuts.
	Count
)

var uses [Count]atomic.Int64

// Take counts one use.
func Take(s Shortcut) { uses[s].Add(1) }

// Uses is how often this process has taken the shortcut.
func Uses(s Shortcut) int64 { return uses[s].Load() }
