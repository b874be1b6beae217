package runner

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker in release archives.
var release string

// Version is the program's version.
func Version() string {
	const module = "github.com/boundlab/boundlab"
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return cmp.Or(release, "(devel)")
}
