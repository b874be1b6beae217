package registry

import (
	"context"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/results"
)

// A Job is what the runner hands to a stage's function.
type Job struct {
	Context context.Context
	Log     hclog.Logger
	// Rehearsal is set while a spec is checked. The tables are then empty, and For is the only function that is set.
	Rehearsal bool
	// Spare is how many bytes the value may hold besides its content, to save the time of the jobs that take it.
	// It is zero if no job of this run does.
	Spare int64
	// Folder is the spec's, and Downloads one in the cache for files named by their digests.
	Folder, Downloads string

	// For calls body for each index below n, on up to Threads threads. It panics to abandon an interrupted job.
	For     func(n int, body func(i int))
	Threads int
	// Progress reports the share of the work that is done.
	Progress func(share float64)
	// Reserve waits until so much more memory is free. If it never can be, the error says to lower what is named.
	Reserve func(bytes int64, lower string) error
	// Value returns the value of an input, or of an input's input. Use Input.Load.
	Value func(Digest) (any, error)
	// Pieces is behind Keep, Recall and SaveAs.
	Pieces PieceStore
	// Installed is the version of a Dependent's dependency, as the key has it.
	Installed string
	// Files holds all the files in the key, those that a FileNamer found included.
	Files []*File

	Output Output

	cleanups []func()
}

// Serially is a For on one thread.
func Serially(n int, body func(i int)) {
	for i := range n {
		body(i)
	}
}

// Defer has a function called when the job ends, in whatever way. Only the job's own goroutine may call it.
func (j *Job) Defer(cleanup func()) { j.cleanups = append(j.cleanups, cleanup) }

func (j *Job) cleanUp() {
	for _, cleanup := range slices.Backward(j.cleanups) {
		cleanup()
	}
	j.cleanups = nil
}

// Output is what a job leaves besides its value.
type Output struct {
	_      struct{} `cbor:",toarray"`
	Tables []*results.Table
	Files  map[string][]byte // by extension
	Saved  []SavedFile
	// Fetched holds the digests of downloaded data, by name, for the lock file.
	Fetched map[string]Digest
}

// A Bulky value may hold large arrays, which the cache then stores without encoding or copying them.
type Bulky interface {
	// Bulk returns a copy without the arrays, and pointers to the value's own: slices of numbers or truth values.
	Bulk() (rest any, arrays []any)
}

// Bulk implements Bulky.
func (o *Output) Bulk() (any, []any) {
	rest := &Output{Files: o.Files, Saved: o.Saved, Fetched: o.Fetched}
	var arrays []any
	for _, table := range o.Tables {
		light := &results.Table{Name: table.Name}
		for _, c := range table.Columns {
			light.Add(c.Field).Texts = c.Texts
			arrays = append(arrays, &c.Null, &c.Ints, &c.Floats)
		}
		rest.Tables = append(rest.Tables, light)
	}
	return rest, arrays
}

// Emit adds a table to the output. One without a name replaces the rows that the function returns.
func (j *Job) Emit(table *results.Table) { j.Output.Tables = append(j.Output.Tables, table) }

// Table returns an emitted table, or nil.
func (j *Job) Table(name string) *results.Table {
	for _, table := range j.Output.Tables {
		if table.Name == name {
			return table
		}
	}
	return nil
}

// NoteFetched records the digest of downloaded data.
func (j *Job) NoteFetched(name string, digest Digest) {
	if j.Output.Fetched == nil {
		j.Output.Fetched = map[string]Digest{}
	}
	j.Output.Fetched[name] = digest
}

// Parameter structs may have these methods.
type (
	// A Checker finds the mistakes that tags cannot, and may fill in defaults that depend on other
	// parameters. It runs before any job, and sees its inputs' parameters in Link.Params.
	Checker interface{ Check() error }
	// A Shaper has tables that depend on its parameters. It gets the declared ones, and must not change them.
	Shaper interface {
		Tables(declared []*results.Table) []*results.Table
	}
	// A Quicker says of one job what About.Quick says of all.
	Quicker interface{ Quick() bool }
	// A Tolerant reader runs even if some jobs behind its tables failed.
	Tolerant interface{ Tolerates() bool }
	// A FileNamer uses files that only it can tell from other text. They join its key.
	FileNamer interface {
		NamedFiles(folder string) []*File
	}
	// A Dependent needs installed software, whose version joins its key.
	Dependent interface{ Dependency() Dependency }
)

// A Dependency is installed software. A run asks each distinct one for its version once, and check never does.
type Dependency interface {
	Version(ctx context.Context, folder string) (string, error)
}
