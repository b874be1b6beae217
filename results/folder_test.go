package results

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func filesOf(content string, names ...string) (files []File) {
	for _, name := range names {
		files = append(files, File{Name: name, Write: Bytes(func() ([]byte, error) { return []byte(content), nil })})
	}
	return files
}

// listing gives the folder's visible files as NAME=CONTENT.
func listing(f Folder) string {
	var found []string
	paths, _ := filepath.Glob(filepath.Join(f.Path, "[^.]*"))
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			found = append(found, fmt.Sprintf("%s=%s", filepath.Base(path), content))
		}
	}
	return strings.Join(found, " ")
}

func TestAFolderOfFormatOne(t *testing.T) {
	f := Folder{Path: t.TempDir(), Experiment: "other", Spec: "s.yaml"}
	for name, content := range map[string]string{
		manifestName: `{"a.parquet": "s", "b.parquet": "s"}`, "a.parquet": "old", "b.parquet": "old", "notes": "mine",
	} {
		if err := WriteFile(filepath.Join(f.Path, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	if err := f.Write(
		filesOf("new", "a.parquet"),
		nil,
	); err == nil ||
		!strings.Contains(err.Error(), "another spec, named s") {
		t.Errorf("got %v", err)
	}
	f.Experiment = "s"
	if err := f.Write(filesOf("new", "a.parquet"), nil); err != nil || listing(f) != "a.parquet=new notes=mine" {
		t.Errorf("got %v and %s", err, listing(f))
	}
}

func TestAWriteThatStopsHalfWayMixesNothing(t *testing.T) {
	f := Folder{Path: t.TempDir(), Experiment: "s", Spec: "s.yaml"}
	if err := f.Write(filesOf("old", "a", "b"), nil); err != nil {
		t.Fatal(err)
	}
	broken := File{Name: "c", Write: Bytes(func() ([]byte, error) { return nil, errors.New("bad luck") })}
	if err := f.Write(append(filesOf("new", "a"), broken), nil); err == nil || listing(f) != "a=old b=old" {
		t.Errorf("before any file moved: got %v and %s", err, listing(f))
	}
	// A file takes the place of a folder that the run needs, which stops it after its first move.
	obstacle := File{
		Name:  "c/d",
		Write: Bytes(func() ([]byte, error) { return nil, os.Symlink("nowhere", filepath.Join(f.Path, "c")) }),
	}
	files := filesOf("new", "a", "c/d", "b")
	files[1] = obstacle
	if err := f.Write(files, nil); err == nil || listing(f) != "a=new" {
		t.Errorf("between two moves: got %v and %s", err, listing(f))
	}
	if err := f.Write(filesOf("newer", "b"), nil); err != nil || listing(f) != "b=newer" {
		t.Errorf("afterwards: got %v and %s", err, listing(f))
	}
}

func TestAFileIsMadeAgainOnlyIfItsRecipeOrContentHasChanged(t *testing.T) {
	f := Folder{Path: t.TempDir(), Experiment: "s", Spec: "s.yaml"}
	for _, c := range []struct {
		recipe, damage string
		made           bool
	}{{"a", "", true}, {"a", "", false}, {"b", "", true}, {"b", "x", true}, {"b", "", false}} {
		var err error
		if c.damage != "" {
			err = WriteFile(filepath.Join(f.Path, "file"), []byte(c.damage))
		}
		made := false
		file := File{
			"file",
			Bytes(func() ([]byte, error) { made = true; return []byte(c.recipe), nil }),
			func() string { return c.recipe },
		}
		if err := errors.Join(
			err,
			f.Write([]File{file}, nil),
		); err != nil || made != c.made ||
			listing(f) != "file="+c.recipe {
			t.Errorf("%+v: got %v, %v and %s", c, err, made, listing(f))
		}
	}
}
