package solver

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A descentRule is the parameters of a solver that takes steps: Descent, and an optimizer's own.
type descentRule interface {
	Optimizer() train.Optimizer
	descent() *Descent
}

// optimizers holds the type of each descent's optimizer by the solver's name, so that a stored
// run can be trained again.
var optimizers sync.Map

// DefineDescent declares a solver that takes an optimizer's steps. P embeds Descent, and has a method
//
//	Optimizer() train.Optimizer
//
// that always returns the same type of struct. The solver gets batches, schedules, checkpoints and every bound.
func DefineDescent[P any, Pointer interface {
	*P
	descentRule
}](about registry.About, defaults P) *registry.Kind {
	optimizers.Store(about.Name, reflect.TypeOf(Pointer(&defaults).Optimizer()))
	about.Section, about.FileColumns = registry.Solvers, fileColumns
	if about.Gives == nil {
		about.Gives = registry.Gives{Retraining: "", Path: "", AllRows: "without `batch_size`"}
	}
	return registry.DefineValue(about, defaults, func(job *registry.Job, p *P) (*Run, []descentRow, error) {
		return Pointer(p).descent().descend(job, about.Name, Pointer(p).Optimizer())
	})
}

// setOptimizer stores an optimizer in the run.
func (r *Run) setOptimizer(name string, optimizer train.Optimizer) error {
	settings, err := json.Marshal(optimizer)
	if err != nil {
		return fmt.Errorf("the optimizer's settings cannot be stored: %w", err)
	}
	r.Schedule.Optimizer, r.Schedule.Rule = optimizer, nn.Rule{Name: name, Settings: settings}
	if !isBuiltIn(optimizer) {
		r.Program, err = program()
	}
	return err
}

// isBuiltIn reports whether an optimizer's code is here or in train. The key of whatever takes a Run covers both.
func isBuiltIn(optimizer train.Optimizer) bool {
	home := reflect.TypeOf(optimizer).PkgPath()
	return home == reflect.TypeFor[Run]().PkgPath() || home == reflect.TypeFor[train.SGD]().PkgPath()
}

// program identifies the executable, which holds a plugin's optimizer.
var program = sync.OnceValues(func() (registry.Digest, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := registry.Measure(path)
	return file.Digest, err
})

// optimizer returns the one that setOptimizer stored, or nil.
func (r *Run) optimizer() (train.Optimizer, error) {
	rule := r.Schedule.Rule
	kind, stored := optimizers.Load(rule.Name)
	if !stored {
		return nil, nil
	}
	optimizer := reflect.New(kind.(reflect.Type))
	err := json.Unmarshal(rule.Settings, optimizer.Interface())
	return optimizer.Elem().Interface().(train.Optimizer), err
}
