package results

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// WriteFile replaces a file atomically and durably, unless it already has the content.
func WriteFile(path string, content []byte) error {
	if holds(path, content) {
		return nil
	}
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%016x.tmp", rand.Uint64()))
	err := prepare(temporary, path, content)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// holds reports whether a file has the content.
func holds(path string, content []byte) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != int64(len(content)) {
		return false
	}
	old, err := os.ReadFile(path)
	return err == nil && bytes.Equal(old, content)
}

// prepare writes the file that is to replace path, with the permissions of any that is there. It must lie in
// path's folder or below, so that it takes the group of a setgid folder.
func prepare(temporary, path string, content []byte) error {
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		_ = file.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}
