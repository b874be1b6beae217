package spec_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/spec"
)

var update = flag.Bool("update", false, "rewrite the expected messages")

type (
	thing      struct{}
	thingInput = registry.Input[*thing]
	params     struct {
		N      int            `param:"n" min:"1" doc:"."`
		Y      float64        `param:"y" doc:"."`
		Sizes  []int          `param:"sizes" doc:"."`
		Text   string         `param:"text" doc:"."`
		Mode   string         `param:"mode" enum:"fast,exact" doc:"."`
		On     bool           `param:"on" doc:"."`
		Path   *registry.File `param:"path" doc:"."`
		Inputs []thingInput   `param:"inputs" doc:"."`
	}
	row struct {
		Size int `column:"size"`
	}
	sinkParams struct {
		Of thingInput `param:"of,required" doc:"."`
	}
	readParams struct {
		From []registry.Source `param:"from,required" doc:"."`
		N    int               `param:"n" doc:"."`
	}
)

var kinds = registry.Registry{}.With(
	registry.DefineValue(
		registry.About{Section: registry.Datasets, Name: "thing"},
		params{N: 1},
		func(*registry.Job, *params) (*thing, []row, error) { return nil, nil, nil },
	),
	registry.Define(
		registry.About{Section: registry.Bounds, Name: "sink"},
		sinkParams{},
		func(*registry.Job, *sinkParams) ([]row, error) { return nil, nil },
	),
	registry.DefineReader(
		registry.About{Section: registry.Analyses, Name: "read"},
		readParams{},
		func(_ *registry.Job, p *readParams) (*results.Table, error) { return p.From[0].Table, nil },
	),
)

// Each spec in the archive is followed by what loading it says.
func TestMistakes(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/mistakes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		input, want := archive.Files[i], &archive.Files[i+1]
		fields := strings.Split(input.Name, " --set ")
		_, err := spec.Parse(fields[0], string(input.Data), kinds, fields[1:]...)
		if got := fmt.Sprintln(err); *update {
			want.Data = []byte(got)
		} else if got != string(want.Data) || err == nil {
			t.Errorf("got\n%swant\n%s", got, want.Data)
		}
	}
	if *update {
		if err := os.WriteFile("testdata/mistakes.txtar", txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func parse(t *testing.T, text string) *spec.Experiment {
	t.Helper()
	e, err := spec.Parse("test.yaml", "version: 1\n"+text, kinds)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func jobs(e *spec.Experiment, name string) string {
	stage, _ := e.Stage(name)
	var all []string
	for index := range stage.Jobs {
		all = append(all, stage.Job(index).Axes())
	}
	return strings.Join(all, "; ")
}

func TestSweeps(t *testing.T) {
	e := parse(t, `
sweep:
  seed: {range: [1, 3]}
  width, time: [[10, 1], [40, 0.5], [40, 2]]
  which: [a, b]
exclude:
  - {seed: 2, width: 40}
  - {seed: [1, 2], time: 2}
bounds:
  s: {use: sink, of: $which}
datasets:
  a: {use: thing, n: $seed}
  b: {use: thing, sizes: [$width, 3], y: $time, text: "w${width} $$1 $width"}
  c: {use: thing}`)
	for name, want := range map[string]string{
		"a": "seed=1; seed=2", "b": "width=10, time=1; width=40, time=0.5", "c": "",
		"s": "seed=1, width=10, time=1, which=a; seed=1, width=10, time=1, which=b; seed=1, width=40, time=0.5, which=a; " +
			"seed=1, width=40, time=0.5, which=b; seed=2, width=10, time=1, which=a; seed=2, width=10, time=1, which=b",
	} {
		if got := jobs(e, name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	s, _ := e.Stage("s")
	if got := s.Job(3).Links[0].Params.(*params); got.Text != "w40 $1 40" || got.Sizes[0] != 40 || got.Y != 0.5 {
		t.Errorf("got %+v", got)
	}
}

func TestAxisValuesAndTypes(t *testing.T) {
	for _, c := range []struct {
		axis, use, want string
		kind            results.Type
	}{
		{"{range: [0, 0.4, 0.1]}", "y", "0 0.1 0.2 0.3", results.Float},
		{"{range: [3, 0, -1]}", "n", "3 2 1", results.Int},
		{"{linspace: [-0.3, 0.3, 3]}", "y", "-0.3 0 0.3", results.Float},
		{"{logspace: [10, 1000, 3]}", "n", "10 100 1000", results.Int},
		{"[1, 0.5]", "y", "1 0.5", results.Float},
		{"[1, 2]", "y", "1 2", results.Float},
		{"[1e2]", "n", "100", results.Int},
		{"[[1], [2, 3]]", "sizes", "[1] [2, 3]", results.Text},
		{"[true]", "on", "true", results.Bool},
	} {
		e := parse(t, fmt.Sprintf("sweep: {size: %s}\ndatasets: {a: {use: thing, %s: $size}}", c.axis, c.use))
		table := e.Stages[0].Tables[0]
		if got := strings.NewReplacer("size=", "", ";", "").
			Replace(jobs(e, "a")); got != c.want ||
			table.Columns[0].Type != c.kind {
			t.Errorf("%s: got %s of type %s", c.axis, got, table.Columns[0].Type)
		}
		if got := fmt.Sprint(table.Names()); got != "[size a_size]" {
			t.Errorf("the columns are %s", got)
		}
	}
}

func TestSpecsAsPeopleWriteThem(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mes données")
	text := "\ufeff---\nversion: 1\ndatasets:\n  a: &base {use: thing, n: 1e4, y: 1e-3, sizes: [010], path: " +
		"été 1.csv}\n  b:\n    <<: *base\n    y: 2\n---\n"
	path := filepath.Join(dir, "my spec.yaml")
	if err := errors.Join(os.Mkdir(dir, 0o777), os.WriteFile(filepath.Join(dir, "été 1.csv"), nil, 0o666),
		os.WriteFile(path, []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o666)); err != nil {
		t.Fatal(err)
	}
	e, err := spec.Load(path, kinds, "datasets.a.sizes=[7]", "datasets.b.n=null")
	if err != nil {
		t.Fatal(err)
	}
	a, b := e.Stages[0].Job(0).Params.(*params), e.Stages[1].Job(0).Params.(*params)
	if got := fmt.Sprint(a.N, a.Y, a.Sizes, b.N, b.Y, b.Sizes, e.Name); got != "10000 0.001 [7] 1 2 [10]my spec" {
		t.Errorf("got %s", got)
	}
	if again, err := spec.Parse(path, e.Resolved, kinds); err != nil || again.Resolved != e.Resolved {
		t.Errorf("the resolved spec does not load as JSON: %v", err)
	}
}

func TestAnUnreadableSpecIsToldTheCause(t *testing.T) {
	for text, message := range map[string]string{
		"```yaml\nversion: 1\n```\n":         "test.yaml:1:1: not valid YAML: remove the ``` lines",
		"version:\u00a01\nname: a\n":         "test.yaml:1:1: not valid YAML: this line has a no-break space",
		"version: 1\ndescription: caf\xe9\n": "test.yaml:2:1: not valid YAML: this line is not UTF-8",
		"version: \"1\"\n":                   `test.yaml:1:10: the version is a number: write version: 1`,
	} {
		if _, err := spec.Parse("test.yaml", text, kinds); err == nil || !strings.HasPrefix(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestATagIsNeverDropped(t *testing.T) {
	refused := func(message, text string, overrides ...string) {
		t.Helper()
		if _, err := spec.Parse(
			"test.yaml",
			text,
			kinds,
			overrides...); err == nil ||
			!strings.Contains(err.Error(), message) {
			t.Errorf("%q %q: got %v, want %q", text, overrides, err, message)
		}
	}
	const block = "version: 1\ndatasets:\n  a:\n    use: thing\n    text: "
	for _, value := range []string{
		"!ok", "! ok", "!", "!!ok", "!(a > 1)", "! (a || b)", "!ok && a > 1", "!ok || b", "!a.b", `! "ok"`, "!<!> ok",
		"&it ! ok", "! &it ok", "&it # why\n\n      ! ok", "\n      ! ok", "!!binary b2s=", "! [a]", "!set {a: 1}",
	} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			refused("quotes", strings.ReplaceAll(block+value+"\n", "\n", lineEnd))
		}
		refused("quotes", "\ufeff{description: é😀, version: 1, datasets: {a: {use: thing, text: "+value+"}}}")
		refused("quotes", block+"fine", "datasets.a.text="+value)
	}
	refused(`"yes" is not a !!bool`, block+"!!bool yes")
	refused(`"ok" is not a !!null`, block+"!!null ok")
	refused("needs quotes", block+"a ? b : c")

	for value, want := range map[string]string{
		`"!ok"`: "!ok", "'! ok'": "! ok", "a && !b": "a && !b", "!!str 007": "007", "&it ok # !": "ok", ">-\n      !ok": "!ok",
	} {
		e := parse(t, strings.TrimPrefix(block, "version: 1\n")+value)
		if got := e.Stages[0].Job(0).Params.(*params).Text; got != want {
			t.Errorf("%s is read as %q", value, got)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "version: 1\na0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	numbered := func(section, entry string, count int) string {
		text := "version: 1\n" + section + ":\n"
		for i := range count {
			text += fmt.Sprintf("  a%d: %s\n", i, entry)
		}
		return text
	}
	for text, message := range map[string]string{
		bomb: "1000000 values", strings.Repeat("#", 1<<20+1): "1 MiB",
		numbered("datasets", "{use: thing}", 1001): "1000 stages", numbered("sweep", "[1]", 33): "32 axes",
		numbered("sweep", "{range: 1e12}", 1): "2000000",
	} {
		if _, err := spec.Parse("test.yaml", text, kinds); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func FuzzSpec(f *testing.F) {
	archive, err := txtar.ParseFile("testdata/mistakes.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		f.Add(string(archive.Files[i].Data))
	}
	f.Add(
		"version: 1\nsweep: {k: [a, b], \"p, q\": [[1, 2]]}\nexclude: [{k: a}]\ndatasets: {a: {use: thing, n: $p}, b: {use: thing, y: $q}}\nanalyses: {r: {use: read, from: $k}}",
	)
	f.Add("version: 1\ndatasets:\n  a: &x !!map {use: !!str thing, text: &y ! ok, n: !n 1}")
	// A sweep just within the limit takes seconds, which the fuzzer would report as a hang.
	large := regexp.MustCompile(`(?s)(range|space).*(\d[\d_]{2}|[\d.][eE])`)
	f.Fuzz(func(t *testing.T, text string) {
		if large.MatchString(text) {
			t.Skip()
		}
		if _, err := spec.Parse("test.yaml", text, kinds); err != nil && !strings.HasPrefix(err.Error(), "test.yaml:") {
			t.Fatalf("a message without a place: %v", err)
		}
	})
}

func TestAPairedAxisThatNoStageUsesIsAuxiliary(t *testing.T) {
	e := parse(t, `
sweep:
  name, size, n, y: [[p, small, 1, 1], [q, large, 2, 1], [r, large, 2, 3], [twin, large, 2, 3]]
  title, which: [[First, a], [Second, c]]
datasets:
  a: {use: thing, n: $n}
  b: {use: thing, y: $y, inputs: [a]}
  c: {use: thing}
analyses:
  stack: {use: read, from: $which}`)
	for name, want := range map[string]string{
		"a": "size=small, n=1; size=large, n=2", // One n has three names.
		"b": "name=p, size=small, n=1, y=1; name=q, size=large, n=2, y=1; " +
			"name=r, size=large, n=2, y=3; name=twin, size=large, n=2, y=3",
		"c": "",
	} {
		if got := jobs(e, name); got != want {
			t.Errorf("%s has the jobs %q, want %q", name, got, want)
		}
	}
	stack, _ := e.Stage("stack")
	if got := strings.Join(results.Names(stack.Table("").Keys()), " "); got != "title which size n" {
		t.Errorf("the stack has the keys %s", got)
	}
	_, err := spec.Parse("test.yaml", "version: 1\nsweep: {\"a, b\": [[1, 2]]}\ndatasets: {c: {use: thing}}", kinds)
	if err == nil || !strings.Contains(err.Error(), "no stage uses") {
		t.Errorf("two idle axes give %v", err)
	}
}
