package cache

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Publish makes a file appear whole, creating its folder if need be. It does not
// sync, so the content must show by itself whether it is sound.
func Publish(path string, parts ...[]byte) error {
	return publish(path, func(file *os.File) error { return writeAll(file, parts) })
}

func publish(path string, write func(*os.File) error) error {
	temporary := fmt.Sprintf("%s.%016x.tmp", path, rand.Uint64())
	file, err := create(temporary)
	if err != nil {
		return err
	}
	err = errors.Join(write(file), file.Close())
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// create makes the folder only when it proves to be missing, which is rare.
func create(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := open(path, flags)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return open(path, flags)
}

func writeAll(file io.Writer, parts [][]byte) error {
	for _, part := range parts {
		if _, err := file.Write(part); err != nil {
			return err
		}
	}
	return nil
}
