//go:build !unix

package linalg

import "testing"

func guarded[E any](_ *testing.T, x []E) []E { return x }
