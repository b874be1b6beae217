package results

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// A stagedFile is ready to be moved in.
type stagedFile struct {
	name  string
	aside string // where it waits, or nothing if the folder has it already
	seal  string
}

func (f Folder) stageAll(staging string, files []File, seals map[string]string) ([]stagedFile, error) {
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o777)); err != nil {
		return nil, err
	}
	staged := make([]stagedFile, len(files))
	var writers errgroup.Group
	writers.SetLimit(4) // They wait for the disk, and each holds a file in memory.
	for i, file := range files {
		writers.Go(func() (err error) {
			staged[i], err = f.stage(file, filepath.Join(staging, strconv.Itoa(i)), seals[file.Name])
			return err
		})
	}
	return staged, writers.Wait()
}

// stage writes a file aside, unless the folder has it as it is.
func (f Folder) stage(file File, aside, oldSeal string) (stagedFile, error) {
	staged, path, recipe := stagedFile{name: file.Name}, filepath.Join(f.Path, file.Name), ""
	if file.Recipe != nil {
		recipe = file.Recipe()
	}
	if recipe != "" && oldSeal != "" {
		if old, err := os.ReadFile(path); err == nil && seal(recipe, old) == oldSeal {
			staged.seal = oldSeal
			return staged, nil
		}
	}
	content, err := file.Content()
	if err != nil {
		return staged, err
	}
	if recipe != "" {
		staged.seal = seal(recipe, content)
	}
	if holds(path, content) {
		return staged, nil
	}
	staged.aside = aside
	if err := prepare(aside, path, content); err != nil {
		return staged, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return staged, nil
}

// seal ties a file's content to its recipe.
func seal(recipe string, content []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %d %d", recipe, len(content), crc32.ChecksumIEEE(content))))
}
