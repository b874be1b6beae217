package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/spec"
)

const schemaFile = "schema.json"

func (p Program) experimentNames() (names []string) {
	if p.Experiments != nil {
		names, _ = fs.Glob(p.Experiments, "*.yaml")
	}
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

func (p Program) initCommand() *cobra.Command {
	names := p.experimentNames()
	return &cobra.Command{
		Use: "init [EXPERIMENT]", Short: "List the shipped experiments, or write one here with schema.json beside it",
		Example: examples("init", "init lpk-mnist"), Args: cobra.MaximumNArgs(1), ValidArgs: names,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				for _, name := range names {
					text, _ := fs.ReadFile(p.Experiments, name+".yaml")
					summary, _, _ := strings.Cut(spec.Description(string(text)), ":")
					c.Printf("%-20s%s\n", name, summary)
				}
				return nil
			}
			name := strings.TrimSuffix(args[0], ".yaml")
			if !slices.Contains(names, name) {
				return fmt.Errorf("no experiment is named %q: %s", name, registry.Suggest(name, names))
			}
			return failed(p.writeExperiment(c, name))
		},
	}
}

// writeExperiment replaces no file, except the schema of another version of the program.
func (p Program) writeExperiment(c *cobra.Command, name string) (err error) {
	files := map[string][]byte{schemaFile: p.Stages.Schema()}
	paths, _ := fs.Glob(p.Experiments, name+"/*")
	for _, path := range append(paths, name+".yaml") {
		if files[path], err = fs.ReadFile(p.Experiments, path); err != nil {
			return err
		}
	}
	files[name+".yaml"] = bytes.Replace(files[name+".yaml"], []byte("$schema=../"), []byte("$schema="), 1)
	paths = slices.Sorted(maps.Keys(files))
	for _, path := range paths {
		old, err := os.ReadFile(path)
		ours := bytes.Equal(old, files[path]) || path == schemaFile && bytes.Contains(old, []byte(registry.SchemaTitle))
		if !ours && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s exists and differs, so nothing was written: move it, or use another folder", path)
		}
	}
	for _, path := range paths {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), results.WriteFile(path, files[path])); err != nil {
			return err
		}
	}
	c.Printf("Wrote %s\nNext: boundlab run %s.yaml\n", strings.Join(paths, ", "), name)
	return nil
}
