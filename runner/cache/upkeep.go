package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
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
			if err == nil && match != nil && entry.Type().IsRegular() {
				var info fs.FileInfo
				if info, err = entry.Info(); err == nil {
					files = append(files, File{
						Path: filepath.Join(c.Dir, name), Size: info.Size(), Used: info.ModTime(),
						Piece: top == piecesFolder, Download: top == downloadsFolder, Partial: match[1] != "",
					})
				}
			}
			if errors.Is(err, fs.ErrNotExist) { // never made, or removed by another run
				return nil
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Dir, err)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return a.Used.Compare(b.Used) })
	return files, nil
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
		if unused := time.Since(f.Used); f.Partial && unused > time.Hour || !f.Partial && (unused > age || total > size) {
			surplus, total = append(surplus, f), total-f.Size
		}
	}
	return surplus
}

// Damaged reports whether the file's content fails its check.
func (f File) Damaged() (damaged bool, err error) {
	switch {
	case f.Partial:
	case f.Download:
		var content []byte
		content, err = os.ReadFile(f.Path)
		damaged = err == nil && fmt.Sprintf("%x", sha256.Sum256(content)) != filepath.Base(f.Path)
	default:
		_, _, err = read(f.Path, false)
		damaged = errors.Is(err, errDamaged)
	}
	if damaged || errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return damaged, err
}

// Remove deletes files, many at a time, since each may wait for the disk. A run that still needs one computes it again.
func Remove(ctx context.Context, files ...File) error {
	const workers = 32
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(files, len(files)/workers+1) {
		group.Go(func() (err error) {
			for i := 0; i < len(share) && err == nil; i++ {
				err = cmp.Or(ctx.Err(), remove(share[i].Path))
			}
			return err
		})
	}
	return group.Wait()
}
