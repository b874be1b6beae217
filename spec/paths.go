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
	found, ok := d.paths[place{n.source, n.text}]
	if !ok {
		found = locate(n.text, n.source.folders)
		d.paths[place{n.source, n.text}] = found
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
