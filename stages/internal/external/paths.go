package external

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Locate returns the path that a spec in some folder means by what it has written.
func Locate(folder, written string) string {
	if below, ok := strings.CutPrefix(written, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, below)
	}
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(folder, written)
}

// isInstalled reports whether a path is a folder of programs that is not the project's, or a file in one.
func isInstalled(path string) bool {
	inBin := filepath.Base(path) == "bin" || filepath.Base(filepath.Dir(path)) == "bin"
	return inBin && filepath.IsAbs(path)
}

// isOffLimits reports whether a folder is hidden, or is one that all programs use, as a text such as "/" may name.
func isOffLimits(written, path string) bool {
	name := filepath.Base(written)
	isHidden := strings.HasPrefix(name, ".") && strings.Trim(name, ".") != ""
	home, _ := os.UserHomeDir()
	common := []string{string(filepath.Separator), home, os.TempDir(), "/tmp", "/dev/shm"}
	isCommon := !filepath.IsLocal(written) && slices.Contains(common, filepath.Clean(path))
	return isHidden || isCommon
}
