package stages_test

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/stagetest"
)

// surroundings holds the stages that the documented examples name.
const surroundings = `
datasets:
  points: {use: table, path: points.csv, test: points-test.csv, label: kind, features: [x1, x2]}
  curve: {use: function, name: booth, n: 12}
models:
  net: {use: mlp, hidden: [6], activation: tanh}
  cnn: {use: network, layers: [{conv: 4, size: 3}, relu, {conv: 4, size: 1}, relu, global_pool, flatten, dense]}
  kernel: {use: gaussian}
solvers:
  flow: {use: gradient_flow, model: net, data: points, loss: logistic, time: 4, checkpoints: 4}
  ridge: {use: kernel_ridge, model: kernel, data: curve, lambda: 0.01}
analyses:
  machine: {use: kernel_machine, run: flow, rows: 2}
`

// writeLaterWeights saves a checkpoint of the surroundings' net.
func (l lab) writeLaterWeights() {
	net := model.Blueprint{
		Tensors: []nn.Tensor{{Name: "layers.0.weight", Shape: []int{6, 2}}, {Name: "layers.1.weight", Shape: []int{1, 6}}},
	}
	l.write("later.safetensors", net.Safetensors(slices.Repeat([]float64{0.5, -1, 2}, 6), true))
}

func exampleOf(kind *registry.Kind) string {
	return fmt.Sprintf("%s.example=%s", kind.Section, kind.ExampleStage())
}

func TestEveryExample(t *testing.T) {
	for _, kind := range kinds {
		t.Run(string(kind.Section)+"/"+kind.Name, func(t *testing.T) {
			if _, absent := exec.LookPath("python3"); kind.Name == "command" && absent != nil {
				t.Skip("the example needs python3")
			}
			l := newLab(t)
			l.writeLaterWeights()
			l.write("answer.py", []byte(`import json, sys; open(json.load(sys.stdin)["output"], "w").write("x,answer\n1,42\n")`))
			overrides := []string{exampleOf(kind)}
			if kind.Name == "torch" {
				l.write("model.py", []byte(stagetest.Net))
				overrides = append(overrides, "models.example.python="+stagetest.Python(t))
			}
			e := must(l.parse(surroundings, overrides...))
			var outputs []registry.Output
			for _, run := range []struct {
				cache   string
				threads int
				warm    bool
			}{{"a", 1, false}, {"a", 1, true}, {"b", 8, false}} {
				result := must(runner.Compute(t.Context(), e, runner.Options{
					Cache: filepath.Join(l.dir, run.cache), Jobs: run.threads,
				}))
				if result.Failed > 0 || run.warm != (result.Ran == 0) {
					t.Fatalf("%+v: %+v", run, result.Failures())
				}
				at := slices.IndexFunc(result.Stages, func(s runner.StageResult) bool { return s.Stage.Name == "example" })
				output := result.Stages[at].Output
				for _, further := range result.Stages[at].Further() {
					output.Tables = append(output.Tables, must(further.Table()))
				}
				outputs = append(outputs, output)
			}
			if len(outputs[0].Files) == 0 && outputs[0].Tables[0].Len() == 0 {
				t.Error("it gave nothing")
			}
			if !reflect.DeepEqual(outputs[0], outputs[1]) || !reflect.DeepEqual(outputs[0], outputs[2]) {
				t.Error("a warm run, or one on more threads, gave something else")
			}
		})
	}
}

// keyOnly learns the example's key, and computes only what it needs.
type keyOnly struct {
	runner.Local
	key string
}

func (k *keyOnly) Start(task *runner.Task) {
	if task.Job.Stage.Name != "example" {
		task.Run()
		return
	}
	k.key = task.Key
	task.Fail(errors.ErrUnsupported)
}

func TestEveryParameterIsInTheKey(t *testing.T) {
	l := newLab(t)
	l.write("answer.py", nil)
	l.write("model.py", nil)
	l.writeLaterWeights()
	data := []string{"datasets.points.features=[x1]", "datasets.curve.seed=1"}
	elsewhere := map[string][]string{
		"from": data, "data": data, "run": data, "model": {
			"models.net.seed=1", "models.cnn.seed=1", "models.kernel.length=2",
		},
	}
	for _, kind := range kinds {
		// key skips the checks, by changing a parameter after them.
		key := func(change func(params any), overrides ...string) string {
			e, executor := must(l.parse(surroundings, append(overrides, exampleOf(kind))...)), &keyOnly{}
			change(must(e.Stage("example")).Job(0).Params)
			must(runner.Compute(t.Context(), e, runner.Options{
				Cache: filepath.Join(l.dir, "cache"), Executor: executor, Only: []string{"example"},
			}))
			return executor.key
		}
		usual := key(func(any) {})
		for _, p := range kind.Params {
			changed := ""
			if registry.ShapeOf(p.Type) == registry.StageName { // the runner fills a link in, so change what it leads to
				changed = key(func(any) {}, elsewhere[p.Name]...)
			} else {
				changed = key(func(params any) { p.Field(params).Set(other(p.Field(params))) })
			}
			if changed == usual || changed == "" {
				t.Errorf("%s.%s is not in the key", kind.Name, p.Name)
			}
		}
	}
}

// other returns a value that differs from v.
func other(v reflect.Value) reflect.Value {
	changed := reflect.New(v.Type()).Elem()
	switch registry.ShapeOf(v.Type()) {
	case registry.Boolean:
		changed.SetBool(!v.Bool())
	case registry.Integer:
		changed.SetInt(v.Int() + 1)
	case registry.Number:
		changed.SetFloat(math.Nextafter(v.Float(), math.Inf(1)))
	case registry.Text:
		changed.SetString(v.String() + "x")
	case registry.Anything:
		changed.Set(reflect.ValueOf("x"))
	case registry.Optional:
		if v.IsNil() {
			changed.Set(reflect.New(v.Type().Elem()))
		}
	case registry.List, registry.Mapping:
		changed = reflect.MakeSlice(v.Type(), v.Len()+1, v.Len()+1)
	case registry.OneOrList:
		changed.Field(1).Set(other(v.Field(1)))
	default:
		panic(v.Type())
	}
	return changed
}
