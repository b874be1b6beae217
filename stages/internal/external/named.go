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

// NamedFiles finds what a command line and its params name, and the folders whose source files the program may load.
// Folder is the spec's. A file is marked as guessed if the program may as well write it as read it.
func NamedFiles(folder string, arguments []string, params any) []*registry.File {
	f := &finder{folder: folder}
	for _, text := range textsIn(params) {
		f.addText(text, !f.isScript(text)) // A text may as well name a log as an input.
	}
	for i, argument := range arguments {
		// A program on the PATH names nothing here, even if a folder has its name.
		if i == 0 && !strings.ContainsAny(argument, `/\`) && !f.isFile(argument) {
			continue
		}
		f.addArgument(argument)
		if i > 0 && arguments[i-1] == "-m" { // It is a Python module.
			f.add(strings.ReplaceAll(argument, ".", "/")+".py", false)
		}
	}
	// Code that is in no script of its own, such as that of sh -c, python -m or make, loads from where it runs.
	if !f.runsScript(arguments) {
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

func (f *finder) isFile(written string) bool {
	info, err := os.Stat(f.locate(written))
	return err == nil && info.Mode().IsRegular()
}

func (f *finder) isScript(written string) bool {
	return f.isFile(written) && isSource(f.locate(written))
}

// runsScript reports whether a script comes before any inlineFlag. A flag after a script is the script's own.
func (f *finder) runsScript(arguments []string) bool {
	if flag := slices.IndexFunc(arguments, inlineFlag.MatchString); flag >= 0 {
		arguments = arguments[:flag]
	}
	return slices.ContainsFunc(arguments, f.isScript)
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

// keep adds a file, unless it is there already. A folder counts once as a whole, and once for its sources.
func (f *finder) keep(file registry.File) {
	same := func(other *registry.File) bool {
		return other.Written == file.Written && (other.Sources == nil) == (file.Sources == nil)
	}
	if !slices.ContainsFunc(f.files, same) {
		f.files = append(f.files, &file)
	}
}

// addSources takes the source files in a folder and below.
func (f *finder) addSources(folder string) {
	info, err := os.Stat(f.locate(folder))
	if err == nil && info.IsDir() {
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
	target, err := filepath.EvalSymlinks(f.locate(script))
	if err == nil && !isInstalled(target) {
		f.keep(registry.File{Written: script + "/..", Path: filepath.Dir(target), Guessed: true, Sources: isSource})
	}
}

// addText takes a path, or a pattern such as data/*.csv. It reports whether that names anything.
func (f *finder) addText(text string, guessed bool) bool {
	return f.add(text, guessed) || f.addMatches(text)
}

// addMatches takes what a pattern matches, and reports whether there is anything.
func (f *finder) addMatches(pattern string) bool {
	if !strings.Contains(pattern, "*") || strings.Trim(pattern, "*") == "" { // A star alone is more often a product.
		return false
	}
	matches, _ := filepath.Glob(f.locate(pattern))
	for _, match := range matches {
		relative, err := filepath.Rel(f.folder, match)
		if err == nil && !filepath.IsAbs(pattern) {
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
	if f.addText(argument, false) {
		return
	}
	_, value, _ := strings.Cut(argument, "=")
	if f.addText(value, !f.isScript(value)) {
		return
	}
	f.addWords(argument)
}

// addWords reads a text as a shell's script, and takes the words that name files. It follows cd.
func (f *finder) addWords(script string) {
	here := "."
	previous := ""
	for _, text := range word.FindAllString(script, -1) {
		text = strings.Trim(text, `"'`)
		written := text
		if !filepath.IsAbs(text) && !strings.HasPrefix(text, "~/") {
			written = filepath.Join(here, text)
		}
		isOutput := strings.HasPrefix(previous, ">") || previous == "tee"
		isOnlyDots := strings.Trim(text, "./") == ""
		if previous == "cd" {
			here = written
			f.addSources(here)
		} else if !isOutput && !isOnlyDots && !isInstalled(text) {
			f.addText(written, true)
		}
		previous = text
	}
}

// textsIn lists the strings within a value of a spec, in a fixed order.
func textsIn(value any) []string {
	var found []string
	switch v := value.(type) {
	case string:
		found = append(found, v)
	case []any:
		for _, item := range v {
			found = append(found, textsIn(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			found = append(found, textsIn(v[key])...)
		}
	}
	return found
}
