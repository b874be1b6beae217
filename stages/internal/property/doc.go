// Package property holds seeded tests that compare every solver and bound, at default
// settings, with the oracle on awkward data.
//
// A long run takes more inputs, and -v says how many were refused and why:
//
//	go test ./stages/internal/property -v -inputs 1000 -timeout 0
package property
