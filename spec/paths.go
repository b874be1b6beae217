package spec

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/boundlab/boundlab/registry"
)

func (d *decoder) readPath(n *node, file *registry.File) {
	written := place{n.source, n.text}
	found, ok := d.paths[written]
	if !ok { // Each job of a sweep asks again.
		found = locate(n.text, n.source.folders)
		d.paths[written] = found
	}
	switch {
	case found.err != nil:
		d.fail(n, "cannot read %s: %v", found.path, found.err)
	case found.folder && d.param.Match == "":
		d.fail(n, "%s is a folder, not a file", found.path)
	}
	*file = registry.File{Written: n.text, Path: found.path}
	d.job.Files = append(d.job.Files, FileUse{file, d.param})
}

// A place is a path as some source wrote it.
type place struct {
	source *source
	path   string
}

type location struct {
	path   string
	folder bool
	err    error
}

// locate looks for a path in each folder in turn. If it is in none, the error is the first folder's.
func locate(written string, folders []string) (first location) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(written, "~/") {
		written = filepath.Join(home, written[2:])
	}
	for _, folder := range folders {
		path := written
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		info, err := os.Stat(path)
		if err == nil {
			return location{path: path, folder: info.IsDir()}
		}
		first = cmp.Or(first, location{path: path, err: errors.Unwrap(err)})
	}
	return first
}
