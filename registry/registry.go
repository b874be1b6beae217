// Package registry says what a stage is. One declaration, a parameter struct and
// a function, gives a stage its decoding, checks, schema and reference page.
// Start at Define, and at Job for what the function is handed.
package registry

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/boundlab/boundlab/results"
)

// A Section is a part of a spec, holding stages of one role.
type Section string

// The sections.
const (
	Datasets Section = "datasets"
	Models   Section = "models"
	Solvers  Section = "solvers"
	Bounds   Section = "bounds"
	Analyses Section = "analyses"
	Plots    Section = "plots"
)

// Sections lists the sections in their usual order.
var Sections = []Section{Datasets, Models, Solvers, Bounds, Analyses, Plots}

// Compare orders sections as Sections lists them.
func (s Section) Compare(other Section) int {
	return slices.Index(Sections, s) - slices.Index(Sections, other)
}

// About describes a kind of stage.
type About struct {
	Section Section
	Name    string // what `use` says
	Doc     string // its first sentence stands alone in lists
	Assumes string // what a reader of its numbers must know; the report repeats it
	Example string // its parameters, as a YAML flow mapping without the braces
	// Standing says what a bound's numbers claim. A bound that declares none is a Score.
	Standing Standing
	// Asks lists what it needs of the stages before it, and Gives what it offers to those after it.
	// They are for the reference: the stages' own checks enforce them.
	Asks  []Ability
	Gives Gives
	// More declares further tables, which the function hands to Job.Emit.
	More []*results.Table
	// Files lists the extensions of the files that it hands to Job.Save.
	Files []string
	// FileColumns names the columns, of any of its tables, that hold what Job.SaveAs returns.
	FileColumns []string
	// Downloads keeps its jobs off a cluster's nodes, which may have no network.
	Downloads bool
	// Quick says that its jobs take moments, so that a cluster gets many in one task.
	Quick bool
}

// A Kind is a kind of stage, made by one of the Define functions.
type Kind struct {
	About
	Params []Param
	Tables []*results.Table // the main one first
	// Value is the type of what other stages can take from it, or nil.
	Value reflect.Type
	// Rehearses says that running it on empty tables is harmless and shows its columns.
	Rehearses bool
	// Check, if set, checks a job's parameters after their own method Check has.
	Check func(params any) error
	// Code returns a digest of the code behind it. If nil, the executable's is used.
	Code func() string
	// ValueCode does so for the methods of its value, which the stages that take it run. If nil, Code is used.
	ValueCode func() string
	// Unusable says why this process cannot run it, if that is so. No spec then loads.
	Unusable error

	defaults reflect.Value
	run      func(job *Job, params any) (value any, err error)
}

// Define declares a stage that gives rows. See Param for the tags of P, and results.Rows for those of Row.
func Define[P, Row any](about About, defaults P, run func(*Job, *P) ([]Row, error)) *Kind {
	kind := DefineValue(about, defaults, func(job *Job, p *P) (*struct{}, []Row, error) {
		rows, err := run(job, p)
		return nil, rows, err
	})
	kind.Value = nil
	return kind
}

// DefineValue declares a stage that also gives a value, which others take as an Input[*V].
// The cache stores V's exported fields.
func DefineValue[P, V, Row any](about About, defaults P, run func(*Job, *P) (*V, []Row, error)) *Kind {
	if about.Section == Bounds {
		about.Standing = cmp.Or(about.Standing, Score)
	}
	return &Kind{
		About: about, Params: describe(reflect.ValueOf(defaults)), Value: reflect.TypeFor[*V](),
		Tables:   append([]*results.Table{results.Rows[Row]("", nil)}, about.More...),
		defaults: reflect.ValueOf(defaults),
		run: func(job *Job, params any) (any, error) {
			value, rows, err := run(job, params.(*P))
			if job.Table("") == nil {
				job.Emit(results.Rows("", rows))
			}
			return value, err
		},
	}
}

// DefineReader declares a stage that makes a table, or none, from other stages' tables.
// It is also run on empty tables when a spec is checked, so it must have no other effect.
func DefineReader[P any](about About, defaults P, run func(*Job, *P) (*results.Table, error)) *Kind {
	kind := Define(about, defaults, func(job *Job, p *P) ([]struct{}, error) {
		table, err := run(job, p)
		if table != nil {
			job.Emit(table)
		}
		return nil, err
	})
	kind.Rehearses = true
	return kind
}

// NewParams returns a pointer to a copy of the default parameters.
func (k *Kind) NewParams() any {
	params := reflect.New(k.defaults.Type())
	params.Elem().Set(k.defaults)
	return params.Interface()
}

// CheckParams finds the mistakes in one job's parameters that their tags cannot.
func (k *Kind) CheckParams(params any) error {
	if checker, ok := params.(Checker); ok {
		if err := checker.Check(); err != nil {
			return err
		}
	}
	if k.Check == nil {
		return nil
	}
	return k.Check(params)
}

// Package is the import path of the package that declares the parameters.
func (k *Kind) Package() string { return k.defaults.Type().PkgPath() }

// Run computes one job. Its tables and files are left in job.Output.
func (k *Kind) Run(job *Job, params any) (value any, err error) {
	if k.Unusable != nil {
		return nil, k.Unusable
	}
	defer job.cleanUp()
	value, err = k.run(job, params)
	job.Output.Tables = k.Complete(job.Output.Tables)
	return value, err
}

// Complete adds the columns that follow from a stage's own, to tables that it declares or gives.
func (k *Kind) Complete(tables []*results.Table) []*results.Table {
	if k.Section != Bounds {
		return tables
	}
	completed := make([]*results.Table, len(tables))
	for i, table := range tables {
		completed[i] = withHolds(table)
	}
	return completed
}

// A Registry is the kinds of stage that a program knows.
type Registry []*Kind

// With returns the registry with more kinds, sorted. It panics if two share a section and a name.
func (r Registry) With(kinds ...*Kind) Registry {
	all := slices.Clone(r)
	for _, kind := range kinds {
		if all.Find(kind.Section, kind.Name) != nil || !slices.Contains(Sections, kind.Section) {
			panic(fmt.Sprintf("registry: cannot add %q to %q", kind.Name, kind.Section))
		}
		all = append(all, all.adopt(kind))
	}
	slices.SortFunc(all, func(a, b *Kind) int {
		return cmp.Or(a.Section.Compare(b.Section), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// adopt gives a new kind the ValueCode of a known one whose value has the same type.
func (r Registry) adopt(kind *Kind) *Kind {
	if kind.Value == nil || kind.ValueCode != nil {
		return kind
	}
	for _, known := range r {
		if kind.Value == known.Value && known.ValueCode != nil {
			adopted := *kind
			adopted.ValueCode = known.ValueCode
			return &adopted
		}
	}
	return kind
}

// Find returns a kind, or nil.
func (r Registry) Find(section Section, name string) *Kind {
	for _, kind := range r {
		if kind.Section == section && kind.Name == name {
			return kind
		}
	}
	return nil
}

// Where returns the kinds that satisfy keep.
func (r Registry) Where(keep func(*Kind) bool) Registry {
	return slices.DeleteFunc(slices.Clone(r), func(kind *Kind) bool { return !keep(kind) })
}

// In returns the kinds of one section.
func (r Registry) In(section Section) Registry {
	return r.Where(func(kind *Kind) bool { return kind.Section == section })
}

// Names lists the kinds' names.
func (r Registry) Names() (names []string) {
	for _, kind := range r {
		names = append(names, kind.Name)
	}
	return names
}
