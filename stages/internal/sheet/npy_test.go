package sheet

import (
	"errors"
	"testing"
)

func npy(header string, size int) []byte {
	return append([]byte(npyMagic+"\x01\x00"+string([]byte{byte(len(header)), 0})+header), make([]byte, size)...)
}

func TestAnArrayThatClaimsTooMuch(t *testing.T) {
	for _, shape := range []string{"3,", "2, 2", "4294967296, 4294967296", "99999999999999999999,"} {
		if _, err := parseArray(npy("{'descr': '<f8', 'shape': ("+shape+")}", 16)); !errors.Is(err, errCutOff) {
			t.Errorf("%s: got %v", shape, err)
		}
	}
}

// A zip archive's checksums hide the arrays from a fuzzer of whole files.
func FuzzArray(f *testing.F) {
	f.Add(npy("{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }", 16))
	f.Add(npy("{'descr': '>U2', 'fortran_order': True, 'shape': (2, 1, 3), }", 48))
	f.Fuzz(func(t *testing.T, content []byte) {
		if a, err := parseArray(content); err == nil && a.decode(0, a.rows).Len() != a.rows*a.width {
			t.Fatal("values are missing")
		}
	})
}
