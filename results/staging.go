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
	writers.SetLimit(4) // They wait for the disk, and each may hold a file in memory.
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
	staged := stagedFile{name: file.Name}
	path := filepath.Join(f.Path, file.Name)
	recipe := ""
	if file.Recipe != nil {
		recipe = file.Recipe()
	}
	if recipe != "" && oldSeal != "" && seal(recipe, path) == oldSeal {
		staged.seal = oldSeal
		return staged, nil
	}
	differs, err := prepare(aside, path, file.Write)
	if err != nil {
		return staged, fmt.Errorf("cannot write %s: %w", path, err)
	}
	if recipe != "" {
		staged.seal = seal(recipe, aside)
	}
	if differs {
		staged.aside = aside
	}
	return staged, nil
}

// seal ties a file's content to its recipe. It is empty if the file cannot be read.
func seal(recipe, path string) string {
	checksum := crc32.NewIEEE()
	size, err := copyFile(checksum, path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %d %d", recipe, size, checksum.Sum32())))
}
