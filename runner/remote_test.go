package runner_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/runner/internal/remote"
	"github.com/boundlab/boundlab/runner/internal/remote/remotetest"
	"github.com/boundlab/boundlab/spec"
)

// A noise's value is random words, which depend on its seed, its input and the processor. Its row is their sum.
type (
	noiseParams struct {
		Seed  int                           `param:"seed" doc:"."`
		Words int                           `param:"words" doc:"."`
		Saves int                           `param:"saves" doc:"."` // bytes of a file
		From  []registry.Input[*noiseValue] `param:"from" doc:"."`
	}
	noiseValue struct{ Words []uint64 }
)

func (v *noiseValue) Bulk() (any, []any) { return &noiseValue{}, []any{&v.Words} }

func (v *noiseValue) sum() (sum uint64) {
	for _, word := range v.Words {
		sum = 31*sum + word
	}
	return sum
}

// A colleague has a processor, a cache and an output folder of their own, and a remote that others have too.
type colleague struct {
	*testing.T
	runner.Options
	name      string // of the experiment
	processor uint64
	log       bytes.Buffer
}

func newColleague(t *testing.T, location string) *colleague {
	c := &colleague{T: t, name: "test", Options: runner.Options{Cache: t.TempDir(), Out: t.TempDir(), Remote: location}}
	c.Log = hclog.New(&hclog.LoggerOptions{Output: &c.log})
	return c
}

func (c *colleague) noise(job *registry.Job, p *noiseParams) (*noiseValue, []nodeRow, error) {
	seed := uint64(p.Seed)
	for _, from := range p.From {
		input, err := from.Load(job)
		if err != nil {
			return nil, nil, err
		}
		seed += input.sum()
	}
	value, random := &noiseValue{make([]uint64, max(1, p.Words))}, rand.NewPCG(seed, c.processor)
	for i := range value.Words {
		value.Words[i] = random.Uint64()
	}
	if p.Saves > 0 {
		must(job.SaveAs("", "bin", bytes.Repeat([]byte{byte(value.sum())}, p.Saves)))
	}
	return value, []nodeRow{{int(value.sum() >> 12)}}, nil
}

func (c *colleague) load(text string) *spec.Experiment {
	kind := registry.DefineValue(registry.About{Section: registry.Datasets, Name: "noise"}, noiseParams{}, c.noise)
	return must(spec.Parse(c.name+".yaml", "version: 1\n"+text, registry.Registry{}.With(kind)))
}

func (c *colleague) run(text string) *runner.Result {
	c.Helper()
	result := must(runner.Run(c.Context(), c.load(text), c.Options))
	for outcome := range result.Outcomes() {
		if outcome.Err != nil {
			c.Fatalf("%s: %v", outcome.Job, outcome.Err)
		}
	}
	return result
}

func (c *colleague) push(text string, check bool) runner.Pushed {
	return must(runner.Push(c.Context(), c.load(text), c.Options, check))
}

// publish runs a spec without looking at the remote, and pushes it.
func (c *colleague) publish(text string) *runner.Result {
	location := c.Remote
	c.Remote = ""
	result := c.run(text)
	c.Remote = location
	c.push(text, false)
	return result
}

// want runs a spec, which must compute so many jobs and give the tables of another run.
func (c *colleague) want(text string, ran int, like *runner.Result) {
	c.Helper()
	result := c.run(text)
	if same := reflect.DeepEqual(result.Tables(), like.Tables()); result.Ran != ran || !same {
		c.Fatalf("%d jobs ran, want %d; the tables are the same: %v\n%s", result.Ran, ran, same, &c.log)
	}
}

func (c *colleague) warned() bool { return strings.Contains(c.log.String(), "[WARN]") }

func filesIn(dir string) (paths []string) {
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func bytesIn(dir string) (size int64) {
	for _, path := range filesIn(dir) {
		size += must(os.Stat(path)).Size()
	}
	return size
}

// Its values are of 800 kB, 400 kB and a few bytes. It saves a large file and a small one.
const (
	chain = `datasets:
  data: {use: noise, words: 100000}
  fit: {use: noise, words: 50000, from: data, saves: 40000}
  score: {use: noise, from: fit, saves: 10}
`
	longerChain = chain + "  added: {use: noise, seed: 1, from: fit}\n"
)

func TestAColleagueFetchesOnlyWhatIsNeeded(t *testing.T) {
	shared := t.TempDir()
	author, reader := newColleague(t, shared), newColleague(t, shared)
	author.run("datasets: {private: {use: noise, seed: 9, words: 1000000}}")
	first := author.publish(chain)
	if size := bytesIn(shared); size > 1_300_000 {
		t.Errorf("the push has %d bytes, which is more than the spec needs", size)
	}

	steps := must(runner.Plan(t.Context(), reader.load(chain), reader.Options))
	if slices.ContainsFunc(steps, func(step runner.Step) bool { return !step.Remote }) || bytesIn(reader.Cache) > 0 {
		t.Errorf("the plan is %v, and it wrote %v", steps, filesIn(reader.Cache))
	}

	reader.want(chain, 0, first)
	if size := bytesIn(reader.Cache); size > 50_000 {
		t.Errorf("%d bytes were fetched for the tables and files", size)
	}
	for _, name := range []string{"fit.bin", "score.bin"} {
		fetched := must(os.ReadFile(filepath.Join(reader.Out, name)))
		if !bytes.Equal(fetched, must(os.ReadFile(filepath.Join(author.Out, name)))) {
			t.Errorf("%s differs", name)
		}
	}

	reader.want(longerChain, 1, author.run(longerChain))
	if size := bytesIn(reader.Cache); size < 400_000 || size > 450_000 || reader.warned() {
		t.Errorf("%d bytes were fetched for a job that takes 400 kB\n%s", size, &reader.log)
	}
	if pushed := reader.push(longerChain, false); pushed.Entries != 1 || pushed.Values != 0 || pushed.Absent != 0 {
		t.Errorf("a push of one more job gave %+v", pushed)
	}
	// The author computed the same, though at another time.
	if pushed := author.push(longerChain, true); pushed.Bytes != 0 {
		t.Errorf("a second push gave %+v", pushed)
	}
	// Another remote gets the value that was fetched, and cannot get the one that was not.
	reader.Remote = t.TempDir()
	if pushed := reader.push(longerChain, false); pushed.Values != 2 || pushed.Absent != 1 {
		t.Errorf("a push to another remote gave %+v", pushed)
	}
}

func TestForcedAndVerifiedJobsIgnoreTheRemote(t *testing.T) {
	shared := t.TempDir()
	first := newColleague(t, shared).publish(chain)
	forcing, verifying := newColleague(t, shared), newColleague(t, shared)
	forcing.Force, verifying.Afresh = []string{"fit"}, true
	forcing.want(chain, 1, first)
	verifying.want(chain, 3, first)
}

func TestResultsFromTwoProcessorsStayApart(t *testing.T) {
	shared := t.TempDir()
	runs := map[string]*runner.Result{}
	for processor, name := range []string{"one", "two", "one"} {
		author := newColleague(t, shared)
		author.name, author.processor = name, uint64(processor)
		runs[name] = author.publish(chain)
		for name, last := range runs {
			reader := newColleague(t, shared)
			reader.name = name
			reader.want(chain, 0, last)
		}
	}
	stranger := newColleague(t, shared)
	stranger.name = "three"
	stranger.want(chain, 0, runs["one"])
}

func TestAValueThatComesOutDifferentlyIsFollowedThrough(t *testing.T) {
	shared := t.TempDir()
	first := newColleague(t, shared).publish(chain)
	reader, alone := newColleague(t, shared), newColleague(t, "")
	reader.processor, alone.processor = 1, 1
	reader.want(chain, 0, first)
	reader.Remote, reader.FailFast = "", true
	reader.want(longerChain, 4, alone.run(longerChain))
	if !strings.Contains(reader.log.String(), "--remote would fetch it") {
		t.Errorf("the log is %s", &reader.log)
	}
}

func TestDamageIsRecomputedAndRepaired(t *testing.T) {
	// Only the last job is not pushed, and it takes every value.
	const greedy = chain + "  last: {use: noise, from: [data, fit, score]}\n"
	whole := newColleague(t, "").run(greedy)
	damages := map[string]func(path string, content []byte) error{
		"flipped": func(path string, content []byte) error {
			content[len(content)/2] ^= 4
			return os.WriteFile(path, content, 0o666)
		},
		"cut": func(path string, content []byte) error {
			return os.WriteFile(path, content[:len(content)/2], 0o666)
		},
		"deleted": func(path string, _ []byte) error { return os.Remove(path) },
	}
	author := newColleague(t, t.TempDir())
	author.publish(chain)
	for i := range filesIn(author.Remote) {
		for how, damage := range damages {
			author.Remote = t.TempDir()
			author.push(chain, false)
			path := filesIn(author.Remote)[i]
			inflict := func() { must(0, damage(path, must(os.ReadFile(path)))) }
			inflict()
			reader := newColleague(t, author.Remote)
			result := reader.run(greedy)
			unseen := how == "deleted" && strings.Contains(path, "indexes")
			if !reflect.DeepEqual(result.Tables(), whole.Tables()) || result.Ran < 2 || reader.warned() == unseen {
				t.Fatalf("%s %s: %+v\n%s", how, path, result.Counts, &reader.log)
			}
			// Whoever met the damage repairs it by a push, and anyone can with a check.
			if i%2 == 0 {
				reader.push(chain, false)
			} else {
				author.push(chain, true)
			}
			newColleague(t, author.Remote).want(greedy, 1, whole)
		}
	}
}

func TestADamagedEntrySparesTheRestOfItsPack(t *testing.T) {
	const sweep = "sweep: {seed: {range: 50}}\ndatasets: {a: {use: noise, seed: $seed}}"
	shared := t.TempDir()
	first := newColleague(t, shared).publish(sweep)
	pack := filesIn(filepath.Join(shared, "boundlab-1", "blobs"))[0]
	content := must(os.ReadFile(pack))
	content[len(content)/3]++
	must(0, os.WriteFile(pack, content, 0o666))
	newColleague(t, shared).want(sweep, 1, first)
}

// These entries have sound checksums and digests, as one would that a faulty program had written.
func TestMalformedEntriesAreRefused(t *testing.T) {
	const one = "datasets: {a: {use: noise}}"
	author := newColleague(t, "")
	first := author.run(one)
	key := slices.Collect(first.Outcomes())[0].Key
	inOrder := func(n int, body func(int)) {
		for i := range n {
			body(i)
		}
	}
	type parts struct {
		cache.Record
		output registry.Output
		value  cache.Packed
	}
	save := func(p *parts, name string, digest registry.Digest) {
		p.output.Saved, p.Files = []registry.SavedFile{{Name: name, Digest: digest}}, []registry.Digest{digest}
	}
	for name, spoil := range map[string]func(p *parts){
		"sound":            func(*parts) {},
		"extension":        func(p *parts) { p.output.Files = map[string][]byte{"/../../escaped": {1}} },
		"file's digest":    func(p *parts) { save(p, ".bin", "../../../escaped") },
		"file's name":      func(p *parts) { save(p, `.\escaped`, registry.Sum(nil)) },
		"value's digest":   func(p *parts) { p.Value, p.value = "../../../escaped", nil },
		"another value":    func(p *parts) { p.value = must(cache.Pack(&noiseValue{[]uint64{1}})) },
		"ragged table":     func(p *parts) { p.output.Tables[0].Columns[0].Ints = nil },
		"mistyped column":  func(p *parts) { p.output.Tables[0].Columns[0].Type = results.Text },
		"unlisted file":    func(p *parts) { p.output.Saved = []registry.SavedFile{{Digest: "x"}} },
		"doubtful verdict": func(p *parts) { p.Doubtful = true },
	} {
		var p parts
		p.Record, p.value, _ = cache.Cache{Dir: author.Cache}.Record(key, true)
		must(0, p.Output.Unpack(&p.output))
		spoil(&p)
		p.Output = must(cache.Pack(&p.output))
		forge := cache.Cache{Dir: t.TempDir()}
		must(0, forge.PutRecord(key, p.Record, nil, p.value))
		item := remote.Item{
			Key: key, Result: registry.Sum(fmt.Appendf(nil, "%s %s", p.Value, p.Output.Sum(inOrder))),
			Load: func() (cache.Entry, bool) { return forge.Get(key, true) },
		}
		reader := newColleague(t, t.TempDir())
		destination := must(remote.Open(t.Context(), reader.Remote, "test", forge, reader.Log))
		must(destination.Push([]remote.Item{item}, nil, false))
		must(0, os.WriteFile(filepath.Join(reader.Remote, "boundlab-1", "indexes", "..escaped"), nil, 0o666))
		result := reader.run(one)
		if refused := result.Ran == 1 && reader.warned(); refused == (name == "sound") {
			t.Errorf("%s: %+v\n%s", name, result.Counts, &reader.log)
		}
	}
}

func TestAValueOfAGigabyteThroughS3(t *testing.T) {
	gateway := remotetest.NewGateway(t)
	if testing.Short() {
		t.Skip("it moves a gigabyte")
	}
	remotetest.Setenv(t, gateway.Env...)
	const large = "datasets:\n  data: {use: noise, words: 135000000}\n"
	const taken = large + "  sum: {use: noise, from: data}\n"
	author, reader := newColleague(t, ""), newColleague(t, gateway.Remote)
	want := author.run(taken)
	author.Remote = gateway.Remote
	if pushed := author.push(large, false); pushed.Bytes < 1<<30 {
		t.Fatalf("pushed %+v", pushed)
	}
	must(0, os.RemoveAll(author.Cache))
	if reader.run(large).Ran != 0 || gateway.Fetched.Load() > 10_000 {
		t.Errorf("%d bytes were fetched for a table", gateway.Fetched.Load())
	}
	reader.want(taken, 1, want)
}
