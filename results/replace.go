package results

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// WriteFile replaces a file atomically and durably, unless it already has the content.
func WriteFile(path string, content []byte) error {
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%016x.tmp", rand.Uint64()))
	defer func() { _ = os.Remove(temporary) }()
	differs, err := prepare(temporary, path, Bytes(func() ([]byte, error) { return content, nil }))
	if err == nil && differs {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// prepare writes the file that is to replace path, with the permissions of any that is there. It must lie in
// path's folder or below, so that it takes the group of a setgid folder. It is synced only if the two differ.
func prepare(temporary, path string, write func(io.Writer) error) (differs bool, err error) {
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		_ = file.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	if err := write(file); err != nil || sameContent(path, temporary) {
		return false, err
	}
	return true, file.Sync()
}

func sameContent(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil || infoA.Size() != infoB.Size() {
		return false
	}
	sumA, sumB := sha256.New(), sha256.New()
	_, errA = copyFile(sumA, a)
	_, errB = copyFile(sumB, b)
	return errA == nil && errB == nil && bytes.Equal(sumA.Sum(nil), sumB.Sum(nil))
}

func copyFile(w io.Writer, path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	return io.Copy(w, file)
}
