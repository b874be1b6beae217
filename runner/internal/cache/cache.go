// Package cache stores the results of jobs under their keys. Start at Cache.PutRecord and Cache.Record.
//
// An entry is one file that carries its key and a checksum, and appears by
// rename. A reader therefore sees a whole entry or a miss, and nothing needs a
// lock or a sync: whatever a crash leaves is damaged, and so a miss.
package cache

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A Cache is a folder that any number of runs and hosts may share.
type Cache struct {
	Dir string
	// ReadOnly keeps Get from noting that an entry was used, and Put and Remove from changing any.
	ReadOnly bool
	// Off makes every entry a miss, and stores none. Downloads are still kept.
	Off bool

	shelf string // the folder of its entries, if they are not jobs' results
}

// The folders of a cache.
const (
	entriesFolder   = "entries"
	piecesFolder    = "pieces"
	downloadsFolder = "downloads"
)

// At returns the cache in dir. If that is empty it takes $BOUNDLAB_CACHE, or else a folder in the user's cache folder.
func At(dir string) (Cache, error) {
	dir = cmp.Or(dir, os.Getenv("BOUNDLAB_CACHE"))
	if dir != "" {
		return Cache{Dir: dir}, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return Cache{}, fmt.Errorf("no cache folder (%w): set BOUNDLAB_CACHE or --cache", err)
	}
	return Cache{Dir: filepath.Join(dir, "boundlab")}, nil
}

// Downloads is the folder for fetched files, each named by its SHA-256.
func (c Cache) Downloads() string { return filepath.Join(c.Dir, downloadsFolder) }

// Folders names the folders that runs write to in a cache. Its own folder may hold other things too.
var Folders = []string{entriesFolder, piecesFolder, downloadsFolder, "slurm"}

// Pieces returns the part of the cache for what is less than a job's result.
func (c Cache) Pieces() Cache {
	c.shelf = piecesFolder
	return c
}

func (c Cache) path(key string) string {
	return filepath.Join(c.Dir, cmp.Or(c.shelf, entriesFolder), key[:2], key)
}

// Get returns an entry, if a sound one exists. Its value is checked either way, but is kept only if asked for.
func (c Cache) Get(key string, withValue bool) (Entry, bool) {
	if c.Off {
		return Entry{}, false
	}
	entry, used, err := read(c.path(key), withValue)
	if err != nil {
		return Entry{}, false
	}
	// The time of last use serves gc, which does not need it to the hour.
	if !c.ReadOnly && time.Since(used) > time.Hour {
		now := time.Now()
		_ = os.Chtimes(c.path(key), now, now)
	}
	return entry, true
}

// FileSize returns the size of an entry's file, without reading or checking it.
func (c Cache) FileSize(key string) (int64, error) {
	info, err := os.Stat(c.path(key))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

var errDamaged = errors.New("damaged")

// open asks not to block. That means nothing for a regular file, and spares the os package four system calls.
func open(path string, flags int) (*os.File, error) {
	return os.OpenFile(path, flags|syscall.O_NONBLOCK, 0o666)
}

func read(path string, withValue bool) (entry Entry, used time.Time, err error) {
	file, err := open(path, os.O_RDONLY)
	if err != nil {
		return entry, used, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return entry, used, err
	}
	entry, sound := Decode(filepath.Base(path), file, info.Size(), withValue)
	if !sound {
		err = errDamaged
	}
	return entry, info.ModTime(), err
}

// Put stores an entry, replacing any other.
func (c Cache) Put(key string, entry Entry) error {
	if c.ReadOnly || c.Off {
		return nil
	}
	return c.unwritable(Publish(c.path(key), entry.Encode(key)...))
}

// unwritable names the cache in any error.
func (c Cache) unwritable(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write to the cache %s: %w", c.Dir, err)
	}
	return nil
}

// Remove deletes an entry, if it exists.
func (c Cache) Remove(key string) error {
	if c.ReadOnly || c.Off {
		return nil
	}
	return unlessGone(os.Remove(c.path(key)))
}
