package runner

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner/cache"
	"github.com/boundlab/boundlab/spec"
)

// makeKey fills in the digests in a job's parameters, and hashes the lines that it returns.
func (r *run) makeKey(j *job) ([]string, error) {
	for i, link := range j.Job.Links {
		link.Digest = j.needs[i].product.Value
	}
	if err := r.hashFiles(j); err != nil {
		return nil, err
	}
	for _, source := range j.Job.Sources {
		if err := r.fillSource(source, len(j.Job.Sources) > 1 || !j.Job.Stage.Kind.Rehearses); err != nil {
			return nil, err
		}
	}
	lines := r.keyLines(j)
	j.Key = keyOf(lines)
	return lines, nil
}

// keyLines writes all that decides a job's result as lines of a name, a tab and a value, so that the reason for a rerun is a difference of lines.
func (r *run) keyLines(j *job) []string {
	kind := j.Job.Stage.Kind
	lines := append(make([]string, 0, len(kind.Params)+3), r.stages[j.Job.Stage].kindLines()...)
	for i := range kind.Params {
		value, _ := json.Marshal(kind.Params[i].Field(j.Job.Params).Addr().Interface()) // a spec holds only what JSON can
		lines = append(lines, kind.Params[i].Name+"\t"+string(value))
	}
	for _, file := range j.Job.Files {
		if epoch := r.stages[j.Job.Stage].scratchEpoch(file.Path); epoch != "" && file.Sources == nil {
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
	if err != nil { // no result can then be trusted to come from this code
		return rand.Text()
	}
	return string(part.Digest)
})

// fillSource hands a reader its table. A table's name counts only where it can matter: beside others, or for a stage that is not a pure reader.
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
	source.Missing = source.Stack(func(part spec.TablePart) *results.Table { return r.stages[part.Stage].missing() })
	name := ""
	if named {
		name = source.Name
	}
	// The key holds the rows as they are handed over, which covers all the code that assembled and stacked them.
	source.Digest = registry.Sum(fmt.Appendf(nil, "%q %s %s", name, r.tableDigest(source.Table), r.tableDigest(source.Missing)))
	return nil
}

func (r *run) tableDigest(table *results.Table) registry.Digest {
	digest, _ := once(&r.measured, table, func() (registry.Digest, error) {
		packed, err := cache.Pack(&registry.Output{Tables: []*results.Table{table}}) // It holds only text and numbers.
		return r.sum(packed), err
	})
	return digest
}
