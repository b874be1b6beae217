package external

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
)

// NamedFiles finds what the arguments and params name, and the folders whose source files the program may load.
func (p Program) NamedFiles(folder string) []*registry.File {
	f := &finder{folder: folder}
	for _, text := range texts(p.Params) {
		f.addText(text, !f.isScript(text)) // A text may as well name a log as an input.
	}
	inline := false
	for i, argument := range p.RunWith {
		if i == 0 && !strings.ContainsAny(argument, `/\`) && !f.isFile(argument) {
			continue // It is a program on the PATH, whatever folder has its name.
		}
		inline = inline || inlineFlag.MatchString(argument)
		f.addArgument(argument)
		if i > 0 && p.RunWith[i-1] == "-m" { // It is a Python module.
			f.add(strings.ReplaceAll(argument, ".", "/")+".py", false)
		}
	}
	// Code that is in no script of its own, such as that of sh -c, python -m or make, loads from where it runs.
	if inline && !f.scriptFirst(p.RunWith) || !f.hasScript(p.RunWith) {
		f.addSources(".")
	}
	return f.files
}

// inlineFlag matches the flags by which interpreters take code or a module in place of a script.
var inlineFlag = regexp.MustCompile(`^(-[a-zA-Z]*[cem]|--eval)$`)

// A finder collects the files and folders that texts name.
type finder struct {
	folder string // the spec's
	files  []*registry.File
}

func (f *finder) locate(written string) string { return Locate(f.folder, written) }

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

func (f *finder) isFile(written string) bool {
	info, err := os.Stat(f.locate(written))
	return err == nil && info.Mode().IsRegular()
}

func (f *finder) isScript(written string) bool {
	return f.isFile(written) && isSource(f.locate(written))
}

func (f *finder) hasScript(arguments []string) bool {
	return slices.ContainsFunc(arguments, f.isScript)
}

// scriptFirst reports whether a script comes before any inlineFlag, which is then the script's own.
func (f *finder) scriptFirst(arguments []string) bool {
	return f.hasScript(arguments[:slices.IndexFunc(arguments, inlineFlag.MatchString)])
}

// add takes what a text names, and reports whether it names anything. A script brings the sources beside it.
func (f *finder) add(written string, guessed bool) bool {
	path := f.locate(written)
	info, err := os.Stat(path)
	switch {
	case written == "" || err != nil:
		return false
	case info.IsDir() && !isOffLimits(written, path):
		f.keep(registry.File{Written: written, Path: path, Guessed: true})
	case info.Mode().IsRegular():
		f.keep(registry.File{Written: written, Path: path, Guessed: guessed})
		if isSource(path) {
			f.addSourcesBeside(written)
		}
	}
	return true
}

func (f *finder) keep(file registry.File) {
	same := func(other *registry.File) bool {
		return other.Written == file.Written && (other.Sources == nil) == (file.Sources == nil)
	}
	if !slices.ContainsFunc(f.files, same) {
		f.files = append(f.files, &file)
	}
}

func (f *finder) addSources(folder string) {
	if info, err := os.Stat(f.locate(folder)); err == nil && info.IsDir() {
		f.keep(registry.File{Written: folder, Path: f.locate(folder), Guessed: true, Sources: isSource})
	}
}

// addSourcesBeside takes a script's folder and, if it is a link, its target's, from which Python imports.
func (f *finder) addSourcesBeside(script string) {
	if !isInstalled(script) {
		f.addSources(filepath.Dir(script))
	}
	if _, err := os.Readlink(f.locate(script)); err != nil {
		return
	}
	if target, err := filepath.EvalSymlinks(f.locate(script)); err == nil && !isInstalled(target) {
		f.keep(registry.File{Written: script + "/..", Path: filepath.Dir(target), Guessed: true, Sources: isSource})
	}
}

// addText takes a path, or a pattern such as data/*.csv.
func (f *finder) addText(text string, guessed bool) bool {
	return f.add(text, guessed) || f.addMatches(text)
}

func (f *finder) addMatches(pattern string) bool {
	if !strings.Contains(pattern, "*") || strings.Trim(pattern, "*") == "" { // A star alone is more often a product.
		return false
	}
	matches, _ := filepath.Glob(f.locate(pattern))
	for _, match := range matches {
		if relative, err := filepath.Rel(f.folder, match); err == nil && !filepath.IsAbs(pattern) {
			match = relative
		}
		f.add(match, true)
	}
	return matches != nil
}

// word matches a word of a shell's script or a list, quoted or not, and the sign that sends output to a file.
var word = regexp.MustCompile(`"[^"]*"|'[^']*'|>+|[^\s"'<>;|&(),=]+`)

// addArgument takes an argument that is a path, or has one after an equals sign, or else those among its words.
func (f *finder) addArgument(argument string) {
	_, value, _ := strings.Cut(argument, "=")
	if f.addText(argument, false) || f.addText(value, !f.isScript(value)) {
		return
	}
	here, previous := ".", ""
	for _, text := range word.FindAllString(argument, -1) {
		text = strings.Trim(text, `"'`)
		written := text
		if !filepath.IsAbs(text) && !strings.HasPrefix(text, "~/") {
			written = filepath.Join(here, text)
		}
		switch {
		case previous == "cd":
			here = written
			f.addSources(here)
		case strings.HasPrefix(previous, ">") || previous == "tee": // The program writes it.
		case strings.Trim(text, "./") == "" || isInstalled(text):
		case !f.add(written, true):
			f.addMatches(written)
		}
		previous = text
	}
}

// isInstalled reports whether a path is a folder of programs that is not the project's, or a file in one.
func isInstalled(path string) bool {
	inBin := filepath.Base(path) == "bin" || filepath.Base(filepath.Dir(path)) == "bin"
	return inBin && filepath.IsAbs(path)
}

// isOffLimits reports whether a folder is hidden, or is one that all programs share, as a text such as "/" may name.
func isOffLimits(written, path string) bool {
	if name := filepath.Base(written); name[0] == '.' && strings.Trim(name, ".") != "" {
		return true
	}
	home, _ := os.UserHomeDir()
	shared := []string{string(filepath.Separator), home, os.TempDir(), "/tmp", "/dev/shm"}
	return !filepath.IsLocal(written) && slices.Contains(shared, filepath.Clean(path))
}

func texts(value any) (found []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			found = append(found, texts(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			found = append(found, texts(v[key])...)
		}
	}
	return found
}
