package runner

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// A savedFile is a file from Job.SaveAs, with its path in the output folder.
type savedFile struct {
	path   string
	digest registry.Digest
	job    *job
}

// unsafeInName matches what some file system refuses in a name, or a shell would need quoted.
var unsafeInName = regexp.MustCompile(`[^\pL\pN_=,.+-]+`)

// longestStem leaves room for a number and an extension within the 255 bytes that a name may have.
const longestStem = 200

func extensionOf(file registry.SavedFile) string { return path.Ext(file.Name) }

// place gives a job's files their paths. Taken has the paths so far, in lower case.
func (s *stage) place(j *job, files []registry.SavedFile, taken map[string]bool) {
	if files == nil {
		return
	}
	paths := map[string]string{}
	for _, file := range files {
		extension := extensionOf(file)
		stem := s.stem(j, strings.TrimSuffix(file.Name, extension))
		name := stem + extension
		for twin := 2; taken[strings.ToLower(name)]; twin++ { // Two values may differ only in what a name cannot hold.
			name = fmt.Sprintf("%s~%d%s", stem, twin, extension)
		}
		taken[strings.ToLower(name)] = true
		paths[file.Name] = name
		s.saved = append(s.saved, savedFile{name, file.Digest, j})
	}
	s.paths[j] = paths
}

// withPaths returns a job's table with the paths of its files in place of their names.
func (s *stage) withPaths(j *job, table *results.Table) *results.Table {
	paths := s.paths[j]
	if paths == nil {
		return table
	}
	placed := &results.Table{Name: table.Name, Columns: slices.Clone(table.Columns)}
	for i, column := range placed.Columns {
		if !slices.Contains(s.Kind.FileColumns, column.Name) {
			continue
		}
		column = new(*column)
		column.Texts = slices.Clone(column.Texts)
		for row, cell := range column.Texts {
			column.Texts[row] = paths[cell]
		}
		placed.Columns[i] = column
	}
	return placed
}

// stem is the path of a job's file, less the extension.
func (s *stage) stem(j *job, tag string) string {
	var parts []string
	for i, axis := range s.Axes {
		parts = append(parts, axis.Name+"="+results.Format(j.Job.Coordinates[i]))
	}
	if tag != "" {
		parts = append(parts, tag)
	}
	if parts == nil {
		return s.Name
	}
	stem := unsafeInName.ReplaceAllString(strings.Join(parts, ","), "_")
	return s.Name + "/" + strings.ToValidUTF8(stem[:min(len(stem), longestStem)], "")
}

// KeepFile stores a file's content under its digest.
func (p pieces) KeepFile(content []byte) (registry.Digest, error) {
	digest := p.run.sum(cache.Packed{content})
	if p.saw != nil {
		p.saw(digest, content)
	}
	return digest, p.run.fatal(p.run.cache.Pieces().Put(string(digest), cache.Entry{Value: [][]byte{content}}))
}

// hasFiles reports whether the cache still has all the files of a job's entry.
func (r *run) hasFiles(record cache.Record) bool {
	for _, digest := range record.Files {
		if _, found := r.cache.Pieces().Get(string(digest), false); !found {
			return false
		}
	}
	return true
}

// content returns a saved file. If it has left the cache since its job ended, the job is computed again.
func (r *run) content(file savedFile) (content []byte, err error) {
	p := file.job.product
	p.lock.Lock()
	defer p.lock.Unlock()
	if entry, found := r.cache.Pieces().Get(string(file.digest), true); found {
		return entry.Value[0], nil
	}
	found := false
	err = r.repair(file.job, &attempt{saw: func(digest registry.Digest, saved []byte) {
		if digest == file.digest {
			content, found = append([]byte{}, saved...), true
		}
	}})
	if err == nil && !found {
		err = cameOutDifferently(file.job)
	}
	return content, err
}
