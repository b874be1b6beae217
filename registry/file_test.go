package registry

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAFileReadsOnlyAsItWasMeasured(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	write := func(content []byte) {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, size := range []int{0, 1, blockSize - 1, blockSize, blockSize + 1, stretchBlocks*blockSize + 7} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content[:size/2]) // A cut in the zeros that follow must show too.
		write(content)
		part, err := Measure(path)
		if err != nil || part.Digest != Sum(content) {
			t.Fatalf("%d bytes: got the digest %s and %v", size, part.Digest, err)
		}
		if read, err := part.Read(); err != nil || !bytes.Equal(read, content) {
			t.Errorf("%d bytes read otherwise: %v", size, err)
		}
		edits := map[string][]byte{"longer": append(slices.Clone(content), 0)}
		if size > 0 {
			edits["shorter"] = content[:size-1]
			edits["another start"] = slices.Concat([]byte{^content[0]}, content[1:])
			edits["another end"] = slices.Concat(content[:size-1], []byte{1})
		}
		for name, edited := range edits {
			write(edited)
			if _, err := part.Read(); err == nil || !strings.Contains(err.Error(), "changed during the run") {
				t.Errorf("%d bytes, %s: got %v", size, name, err)
			}
		}
	}
}
