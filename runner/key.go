package runner

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/spec"
)

// makeKey fills in the digests in a job's parameters, and hashes the lines that it returns.
func (r *run) makeKey(j *job) ([]string, error) {
	for i, link := range j.Job.Links {
		link.Digest = j.inputs[i].product.Value
	}
	if err := r.hashFiles(j); err != nil {
		return nil, err
	}
	for _, source := range j.Job.Sources {
		// A table's name can matter only beside others, or to a stage that is not a pure reader.
		named := len(j.Job.Sources) > 1 || !j.Job.Stage.Kind.Rehearses
		if err := r.fillSource(source, named); err != nil {
			return nil, err
		}
	}
	lines := r.keyLines(j)
	j.Key = keyOf(lines)
	return lines, nil
}

// keyLines writes all that decides a job's result as lines of a name, a tab and a value.
// So the reason for a rerun is a difference of lines.
func (r *run) keyLines(j *job) []string {
	kind := j.Job.Stage.Kind
	s := r.stages[j.Job.Stage]
	lines := slices.Grow(slices.Clone(s.kindLines()), len(kind.Params))
	for i := range kind.Params {
		param := &kind.Params[i]
		value, _ := json.Marshal(param.Field(j.Job.Params).Addr().Interface()) // A spec holds only what JSON can.
		lines = append(lines, param.Name+"\t"+string(value))
	}
	for _, file := range j.Job.Files {
		if epoch := s.scratchEpoch(file.Path); epoch != "" && file.Sources == nil {
			lines = append(lines, fmt.Sprintf("%s%q\t%s", scratchLine, file.Written, epoch))
		}
		if file.Param != nil || len(file.Parts) == 0 { // A folder with nothing that counts is as good as none.
			continue
		}
		name := fileLine
		if file.Sources != nil {
			name = sourcesLine
		}
		content, _ := json.Marshal(file.File)
		lines = append(lines, fmt.Sprintf("%s%q\t%s", name, file.Written, registry.Sum(content)))
	}
	if version, _ := r.installed(j); version != "" { // Without one, the job fails and says why.
		lines = append(lines, installedLine+"\t"+version)
	}
	return lines
}

// hashCode identifies the stages' code ahead of their first jobs, which would otherwise wait for that.
func (r *run) hashCode() {
	for _, declared := range r.experiment.Stages {
		if s := r.stages[declared]; s != nil {
			s.kindLines()
		}
	}
}

// kindLines identifies a kind of stage and the code behind it.
func kindLines(kind *registry.Kind) []string {
	code := registry.Sum([]byte(codeOf(kind) + cache.Code()))
	return []string{"use\t" + kind.Name, "(section)\t" + string(kind.Section), codeLine + "\t" + string(code)}
}

func codeOf(kind *registry.Kind) string {
	if kind.Code == nil {
		return ExecutableDigest()
	}
	return kind.Code()
}

// valueCode is part of a value's digest: a model whose fields are the same is another if its methods are.
func valueCode(kind *registry.Kind) string {
	if kind.ValueCode == nil {
		return codeOf(kind)
	}
	return kind.ValueCode()
}

func keyOf(lines []string) string { return string(registry.Sum([]byte(strings.Join(lines, "\n")))) }

// The names of a key's lines, besides those of the parameters.
const (
	codeLine    = "(code)"
	fileLine    = "(file)"
	sourcesLine = "(sources)"
	scratchLine = "(scratch)"

	installedLine = "(installed)"
)

// ExecutableDigest identifies the running program.
var ExecutableDigest = sync.OnceValue(func() string {
	path, _ := os.Executable()
	if runtime.GOOS == "linux" { // This is the program that runs, even after a rebuild has replaced its file.
		path = "/proc/self/exe"
	}
	part, err := registry.Measure(path)
	if err != nil { // No result can then be trusted to come from this code.
		return rand.Text()
	}
	return string(part.Digest)
})

// fillSource hands a reader its table, whose digest covers its name only if named is set.
func (r *run) fillSource(source spec.SourceUse, named bool) error {
	var unread error
	source.Table = source.Stack(func(part spec.TablePart) *results.Table {
		table, err := r.stages[part.Stage].output().table(part.Table)
		if err != nil {
			unread = err
			return part.Stage.Table(part.Table)
		}
		return table
	})
	if unread != nil {
		return unread
	}
	source.Missing = source.Stack(func(part spec.TablePart) *results.Table { return r.missing(r.stages[part.Stage]) })
	name := ""
	if named {
		name = source.Name
	}
	// The key holds the rows as they are handed over, which covers all the code that assembled and stacked them.
	text := fmt.Appendf(nil, "%q %s %s", name, r.tableDigest(source.Table), r.tableDigest(source.Missing))
	source.Digest = registry.Sum(text)
	return nil
}

func (r *run) tableDigest(table *results.Table) registry.Digest {
	digest, _ := once(&r.measured, table, func() (registry.Digest, error) {
		packed, err := cache.Pack(&registry.Output{Tables: []*results.Table{table}}) // It holds only text and numbers.
		return r.sum(packed), err
	})
	return digest
}
