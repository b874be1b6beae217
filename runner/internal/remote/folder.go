package remote

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/boundlab/boundlab/runner/internal/cache"
)

// A folder is a Store on a file system, such as a lab's shared disk.
type folder string

var errNoFolder = errors.New("there is no such folder: is its disk mounted, and has anything been pushed?")

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// absence tells a missing object from a missing store, which may be a disk that is not mounted.
func (f folder) absence(otherwise error) error {
	if _, err := os.Stat(string(f)); err != nil {
		return errNoFolder
	}
	return otherwise
}

func (f folder) List(ctx context.Context, name string) (map[string]int64, error) {
	entries, err := os.ReadDir(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, f.absence(nil)
	}
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, entry := range entries {
		info, err := entry.Info()
		switch {
		case errors.Is(err, fs.ErrNotExist): // It was another push's temporary file.
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes, ctx.Err()
}

func (f folder) Get(ctx context.Context, name string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	file, err := os.Open(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, f.absence(errAbsent)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return readObject(file, info.Size())
}

func (f folder) Put(ctx context.Context, name string, content []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return cache.Publish(f.path(name), content)
}
