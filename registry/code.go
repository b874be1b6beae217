package registry

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"go/parser"
	"go/token"
	"go/version"
	"io"
	"io/fs"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"

	"github.com/boundlab/boundlab/results"
)

//go:embed all:*
var sourceCode embed.FS

// Code derives a package's digest from its embedded source, from the packages that it imports, and from the versions
// of Go and of the libraries that they import. So it holds across builds and machines, and a change to a plot
// discards no training.
type Code struct {
	trees     map[string]fs.FS // by the import path of their top folder
	libraries []*debug.Module
	digests   sync.Map
}

// NewCode takes the source of a package and of all below it. It knows that of registry and results already.
func NewCode(importPath string, source fs.FS) *Code {
	c := &Code{trees: map[string]fs.FS{
		reflect.TypeFor[Kind]().PkgPath():          sourceCode,
		reflect.TypeFor[results.Table]().PkgPath(): results.SourceCode,
	}}
	c.trees[importPath] = source
	if info, ok := debug.ReadBuildInfo(); ok {
		c.libraries = info.Deps
	}
	return c
}

// Digest identifies a package's code.
func (c *Code) Digest(importPath string) string {
	once, known := c.digests.Load(importPath)
	if !known {
		hash := sync.OnceValue(func() string { return c.hash(importPath) })
		once, _ = c.digests.LoadOrStore(importPath, hash)
	}
	return once.(func() string)()
}

func (c *Code) hash(importPath string) string {
	tree := c.tree(importPath)
	if tree == nil {
		return c.version(importPath)
	}
	sum := sha256.New()
	for _, name := range c.Files(importPath) {
		digest, imports := readSource(tree, name)
		fmt.Fprintf(sum, "%s %x\n", name, digest)
		for _, imported := range imports {
			if imported != importPath { // A generator may import its package.
				fmt.Fprintln(sum, c.Digest(imported))
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// readSource returns a file's digest, and what it imports if it is Go. The file is embedded, so reading cannot fail.
func readSource(tree fs.FS, name string) (digest []byte, imports []string) {
	sum := sha256.New()
	if path.Ext(name) == ".go" {
		content, _ := fs.ReadFile(tree, name)
		sum.Write(content)
		return sum.Sum(nil), importsOf(name, content)
	}
	// Assembly and fonts are large, and a copy of them would slow every start.
	file, _ := tree.Open(name)
	_, _ = io.Copy(sum, file)
	_ = file.Close()
	return sum.Sum(nil), nil
}

func importsOf(name string, content []byte) (paths []string) {
	const mode = parser.ImportsOnly | parser.SkipObjectResolution
	file, _ := parser.ParseFile(token.NewFileSet(), name, content, mode) // It compiled.
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, imported)
	}
	return paths
}

// Files lists what a package's digest covers: all in its folder and below, but for tests and other packages.
func (c *Code) Files(importPath string) (names []string) {
	tree := c.tree(importPath)
	if tree == nil {
		return nil
	}
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && standsApart(tree, name):
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasSuffix(name, "_test.go") && entry.Name()[0] != '.':
			names = append(names, name)
		}
		return nil
	})
	return names
}

// standsApart reports whether a folder is no part of the package above it.
func standsApart(tree fs.FS, folder string) bool {
	name := path.Base(folder)
	goFiles, _ := fs.Glob(tree, folder+"/*.go")
	return len(goFiles) > 0 || name == "testdata" || name == "__pycache__" || name[0] == '.'
}

// tree returns a package's folder, or nil if its source is not embedded.
func (c *Code) tree(importPath string) fs.FS {
	for top, tree := range c.trees {
		if below, ok := strings.CutPrefix(importPath+"/", top+"/"); ok {
			folder, _ := fs.Sub(tree, path.Clean(below))
			return folder
		}
	}
	return nil
}

// version is that of the library that holds a package, or else Go's.
func (c *Code) version(importPath string) string {
	holder := &debug.Module{Version: version.Lang(runtime.Version())}
	for _, library := range c.libraries {
		if strings.HasPrefix(importPath+"/", library.Path+"/") && len(library.Path) > len(holder.Path) {
			holder = library
		}
	}
	return cmp.Or(holder.Replace, holder).Version
}
