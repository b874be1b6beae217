package stages

import (
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boundlab/boundlab/registry"
)

const module = "github.com/boundlab/boundlab/"

// The go command says which files each package is built from, on any system, and which of them it embeds.
func TestEveryFileOfEveryPackageIsCovered(t *testing.T) {
	const format = `{{.ImportPath}} {{join .GoFiles " "}} {{join .IgnoredGoFiles " "}} {{join .SFiles " "}} ` +
		`{{join .IgnoredOtherFiles " "}} {{join .HFiles " "}} {{if ne (join .EmbedPatterns "") "all:*"}}{{join .EmbedFiles " "}}{{end}}`
	listing, err := exec.Command("go", "list", "-deps", "-f", format, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	code, packages := newCode(), 0
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		if !strings.HasPrefix(words[0], module) {
			continue
		}
		packages++
		covered := code.Files(words[0])
		for _, name := range words[1:] {
			if !slices.Contains(covered, name) && !strings.HasSuffix(name, "_test.go") {
				t.Errorf("the digest of %s leaves out %s", words[0], name)
			}
		}
	}
	if packages < 20 {
		t.Errorf("only %d packages were listed", packages)
	}
}

func TestEveryStageDependsOnTheTableCode(t *testing.T) {
	for _, folder := range []string{"results", "registry"} {
		edited := fstest.MapFS{"edited.go": {Data: []byte("package " + folder)}}
		usual := registry.NewCode(module+folder, os.DirFS("../"+folder))
		if usual.Digest(module+"registry") != newCode().Digest(module+"registry") {
			t.Errorf("the embedded source of %s is not that on the disk", folder)
		}
		if registry.NewCode(module+folder, edited).Digest(module+"registry") == usual.Digest(module+"registry") {
			t.Errorf("an edit of %s leaves the digest of registry, which every stage imports, as it was", folder)
		}
	}
	for _, kind := range All() {
		if len(newCode().Files(kind.Package())) == 0 || kind.Code() != newCode().Digest(kind.Package()) {
			t.Errorf("%s has no source behind its digest", kind.Name)
		}
	}
}

func TestAPluginsValueOfABuiltInTypeHasThatTypesCode(t *testing.T) {
	builtIn := All().Find(registry.Models, "gaussian")
	plugin := &registry.Kind{About: registry.About{Section: registry.Models, Name: "same"}, Value: builtIn.Value}
	other := &registry.Kind{About: registry.About{Section: registry.Models, Name: "own"}, Value: reflect.TypeFor[*here]()}
	all := All().With(plugin, other)
	if all.Find(registry.Models, "same").ValueCode() != builtIn.ValueCode() ||
		all.Find(registry.Models, "own").ValueCode != nil {
		t.Error("a value has the code of another type")
	}
}
