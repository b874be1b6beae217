package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/boundlab/boundlab/registry"
)

// A File is an entry, a piece, a download, or what an interrupted write left.
type File struct {
	Path                     string
	Size                     int64
	Used                     time.Time
	Piece, Download, Partial bool
}

// ours matches the names that a cache gives to files. No other file is ever listed or removed.
var ours = regexp.MustCompile(`^(?:(?:entries|pieces)/[0-9a-f]{2}|downloads)/[0-9a-f]{64}(\.[0-9a-f]{16}\.tmp)?$`)

// Files lists the cache, least recently used first.
func (c Cache) Files() (files []File, err error) {
	for _, top := range []string{entriesFolder, piecesFolder, downloadsFolder} {
		err := fs.WalkDir(os.DirFS(c.Dir), top, func(name string, entry fs.DirEntry, err error) error {
			match := ours.FindStringSubmatch(name)
			if err != nil || match == nil || !entry.Type().IsRegular() {
				return unlessGone(err)
			}
			info, err := entry.Info()
			if err != nil {
				return unlessGone(err)
			}
			files = append(files, File{
				Path: filepath.Join(c.Dir, name), Size: info.Size(), Used: info.ModTime(),
				Piece: top == piecesFolder, Download: top == downloadsFolder, Partial: match[1] != "",
			})
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Dir, err)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return a.Used.Compare(b.Used) })
	return files, nil
}

// unlessGone drops the error for a file that was never made, or that another run has removed.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Exists reports whether the folder has been used as a cache.
func (c Cache) Exists() bool {
	folders, _ := os.ReadDir(filepath.Join(c.Dir, entriesFolder))
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(c.Dir, entriesFolder, folder.Name()))
		if len(files) > 0 && ours.MatchString(path.Join(entriesFolder, folder.Name(), files[0].Name())) {
			return true
		}
	}
	return false
}

// Size adds up the files' sizes.
func Size(files []File) (total int64) {
	for _, f := range files {
		total += f.Size
	}
	return total
}

// Surplus picks from Files those unused for longer than age, then the oldest until the rest fit in size.
// A partial file may still be being written, and goes once it is an hour old.
func Surplus(files []File, age time.Duration, size int64) (surplus []File) {
	total := Size(files)
	for _, f := range files {
		unused := time.Since(f.Used)
		goes := unused > age || total > size
		if f.Partial {
			goes = unused > time.Hour
		}
		if goes {
			surplus = append(surplus, f)
			total -= f.Size
		}
	}
	return surplus
}

// Damaged reports whether the file's content fails its check.
func (f File) Damaged() (bool, error) {
	if f.Partial {
		return false, nil
	}
	if f.Download {
		content, err := os.ReadFile(f.Path)
		if err != nil {
			return false, unlessGone(err)
		}
		return string(registry.Sum(content)) != filepath.Base(f.Path), nil
	}
	_, _, err := read(f.Path, false)
	if errors.Is(err, errDamaged) {
		return true, nil
	}
	return false, unlessGone(err)
}

// Remove deletes files, many at a time, since each may wait for the disk.
// A run that still needs one computes it again.
func Remove(ctx context.Context, files ...File) error {
	const workers = 32
	group, ctx := errgroup.WithContext(ctx)
	for batch := range slices.Chunk(files, len(files)/workers+1) {
		group.Go(func() error {
			for _, file := range batch {
				if err := cmp.Or(ctx.Err(), unlessGone(os.Remove(file.Path))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
