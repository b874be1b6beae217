package experiments_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/boundlab/boundlab/experiments"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages"
	"github.com/boundlab/boundlab/stages/stagetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheSchemaAcceptsEverySpec(t *testing.T) {
	schema := must(jsonschema.NewCompiler().Compile("../schema.json"))
	validate := func(text string) error {
		return schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(text))))
	}
	for _, path := range append(must(filepath.Glob("*.yaml")),
		must(filepath.Glob("../stages/testdata/reference/*/spec.yaml"))...) {
		if err := validate(must(spec.Load(path, stages.All())).Resolved); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	for _, stage := range []string{
		`{"use": "mpl"}`, `{"use": "mlp", "hiden": 3}`, `{"use": "mlp", "activation": "sine"}`,
		`{"use": "mlp", "hidden": [0]}`,
	} {
		if validate(`{"version": 1, "models": {"net": `+stage+`}}`) == nil {
			t.Errorf("the schema accepts %s", stage)
		}
	}
}

// tiny shrinks whichever of these settings a spec has.
var tiny = map[string]string{
	"sweep.seed": "[0, 1]", "sweep.family": "{range: 4}", "sweep.width": "[3, 5]", "sweep.pool": "[1]",
	"sweep.draw": "{range: 3}", "sweep.n": "[5, 9]",
	"datasets.train.n": "8", "datasets.train.n_test": "4", "models.net.cells": "1",
	"bounds.maxima.resamples": "2", "bounds.score.probe": "4",
	"sweep.depth": "[1, 3]", "sweep.rate": "[0.1]", "sweep.batch": "[5]",
	"solvers.whole.time": "2", "solvers.whole.checkpoints": "2",
	"solvers.descent.until_loss": "100", "datasets.drawn.n_test": "4",
	"solvers.flow.time": "20", "solvers.descent.time": "20", "solvers.flow.batch_size": "5", "solvers.sgd.batch_size": "8",
}

func TestEverySpecRunsAtATinySize(t *testing.T) {
	dir := t.TempDir()
	stagetest.WriteImages(t, dir)
	accuracies := bytes.NewBufferString("ArchitectureString,CIFAR10TestAccuracy200Epochs,CIFAR100TestAccuracy200Epochs\n")
	ops := []string{"none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3"}
	for n := range 15625 {
		fmt.Fprintf(accuracies, "|%s~0|+|%s~0|%s~1|+|%s~0|%s~1|%s~2|,%d,%d\n",
			ops[n%5], ops[n/5%5], ops[n/25%5], ops[n/125%5], ops[n/625%5], ops[n/3125], 50+n%43, n%71)
	}
	must(0, os.WriteFile(filepath.Join(dir, "table"), accuracies.Bytes(), 0o666))

	for _, name := range must(fs.Glob(experiments.Files, "*.yaml")) {
		t.Run(name, func(t *testing.T) {
			whole, out := must(spec.Load(name, stages.All())), filepath.Join(dir, name)
			if !strings.Contains(whole.Description, "It takes") && !strings.Contains(whole.Description, "it takes") {
				t.Error("its description does not say how long it takes")
			}
			e := must(spec.Load(name, stages.All(), shrink(t, whole, dir)...))
			result := must(runner.Run(t.Context(), e, runner.Options{Cache: filepath.Join(dir, "cache"), Out: out}))
			for o := range result.Outcomes() {
				if o.Err != nil {
					t.Errorf("%s: %v", o.Job, o.Err)
				}
			}
			for _, stage := range e.Stages {
				for _, file := range stage.Files() {
					if table := result.Tables()[file]; must(os.Stat(filepath.Join(out, file))).Size() == 0 ||
						table != nil && table.Len() == 0 {
						t.Errorf("%s is empty", file)
					}
				}
			}
		})
	}
}

// shrink also gives every dataset that would be downloaded a local stand-in.
func shrink(t *testing.T, e *spec.Experiment, dir string) (overrides []string) {
	var written map[string]any
	must(0, json.Unmarshal([]byte(e.Resolved), &written))
	has := func(path string) bool {
		var value any = written
		for key := range strings.SplitSeq(path, ".") {
			inner, _ := value.(map[string]any)
			value = inner[key]
		}
		return value != nil
	}
	for path, value := range tiny {
		if has(path) {
			overrides = append(overrides, path+"="+value)
		}
	}
	for _, stage := range e.Stages {
		if path := "datasets." + stage.Name + ".path"; stage.Kind.Downloads && !has(path) {
			overrides = append(overrides, fmt.Sprintf("%s=%q", path, filepath.Join(dir, stage.Kind.Name)))
		} else if stage.Kind.Name == "nas_bench_201" {
			overrides = append(overrides, "models."+stage.Name+".channels=2")
		} else if stage.Kind.Name == "pac_bayes" {
			overrides = append(overrides, "bounds."+stage.Name+".epochs=2", "models.net.hidden=[]")
		} else if stage.Kind.Name == "torch" {
			overrides = append(overrides, "models."+stage.Name+".python="+stagetest.Python(t))
		}
	}
	return overrides
}
