package stages

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"reflect"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
)

//go:embed */*.go numeric/*/*.go numeric/*/*.s
var source embed.FS

// code derives the digest of a package below this one from its source, from the packages
// here that it imports, and from the versions of the libraries that they import. So it
// holds across builds and machines, and a change to a plot discards no training.
type code struct {
	source    fs.FS
	libraries []*debug.Module
	digests   sync.Map
}

var prefix = reflect.TypeFor[code]().PkgPath() + "/"

func newCode(source fs.FS, libraries []*debug.Module) *code {
	return &code{source: source, libraries: libraries}
}

func libraryVersions() []*debug.Module {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Deps
	}
	return nil
}

func (c *code) digest(importPath string) string {
	once, _ := c.digests.LoadOrStore(importPath, sync.OnceValue(func() string {
		if folder, here := strings.CutPrefix(importPath, prefix); here {
			return c.hashFolder(folder)
		}
		for _, library := range c.libraries {
			if strings.HasPrefix(importPath+"/", library.Path+"/") && !strings.HasPrefix(prefix, library.Path+"/") {
				return library.Version
			}
		}
		return ""
	}))
	return once.(func() string)()
}

func (c *code) hashFolder(folder string) string {
	sum := sha256.New()
	names, _ := fs.Glob(c.source, folder+"/*")
	for _, name := range names {
		content, err := fs.ReadFile(c.source, name)
		if err != nil || strings.HasSuffix(name, "_test.go") {
			continue
		}
		fmt.Fprintf(sum, "%s %x\n", name, sha256.Sum256(content))
		if path.Ext(name) != ".go" {
			continue
		}
		file, _ := parser.ParseFile(token.NewFileSet(), name, content, parser.ImportsOnly) // it compiled
		for _, imported := range file.Imports {
			importPath, _ := strconv.Unquote(imported.Path.Value)
			fmt.Fprintln(sum, c.digest(importPath))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
