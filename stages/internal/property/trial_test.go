package property

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages"
	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
)

var (
	inputs = flag.Int("inputs", 48, "inputs for each property")
	first  = flag.Int("first", 0, "the seed of the first input")
)

// TestMain spares the collector, which the oracle's many small vectors would keep busy.
func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)
	m.Run()
}

// accuracy is the relative error that the docs promise.
const accuracy = 1e-3

// A trial is one seeded input.
type trial struct {
	*testing.T
	source
	seed   int
	dir    string
	text   string // the spec
	result *runner.Result
	misses []string
	tally  func(outcome string)
}

// forEachInput runs a property, and fails unless it took the given shortcuts and compared most inputs with the oracle.
func forEachInput(t *testing.T, property func(*trial), shortcuts ...shortcut.Shortcut) {
	var before []int64
	for _, s := range shortcuts {
		before = append(before, shortcut.Uses(s))
	}
	var lock sync.Mutex
	outcomes := map[string]int{}
	tally := func(outcome string) {
		lock.Lock()
		defer lock.Unlock()
		outcomes[outcome]++
	}
	count := *inputs
	if testing.Short() {
		count = 6
	}
	t.Run("seed", func(t *testing.T) {
		for seed := *first; seed < *first+count; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				own := &trial{
					T: t, source: source{rand.New(rand.NewPCG(uint64(seed), 1))}, seed: seed, dir: t.TempDir(), tally: tally,
				}
				property(own)
				if len(own.misses) > 0 {
					t.Errorf("%s\n%s", strings.Join(own.misses, "\n"), own.text)
				}
			})
		}
	})
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%5d %s", outcomes[outcome], outcome)
	}
	if count < 48 {
		return
	}
	if outcomes[compared] < count*2/3 {
		t.Errorf("only %d of %d inputs were compared with the oracle", outcomes[compared], count)
	}
	for i, s := range shortcuts {
		if shortcut.Uses(s) == before[i] {
			t.Errorf("no input reached shortcut %d", s)
		}
	}
}

const compared = "compared with the oracle"

func (t *trial) write(name string, content []byte) {
	if err := os.WriteFile(filepath.Join(t.dir, name), content, 0o666); err != nil {
		t.Fatal(err)
	}
}

// refusals lists the causes for which a job may fail, each with what its message must advise.
var refusals = []struct{ cause, advice string }{
	{"too stiff", "standardize"},
	{"too stiff", "shorten time"},
	{"too sensitive", "standardize"},
	{"too sensitive", "shorten time"},
	{"diverged", "lower rate"},
	{"too ill-conditioned to invert", "standardize"},
	{"too ill-conditioned for float64", "raise lambda"},
	{"no two rows see each other", "length: "},
}

func (t *trial) compute(text string, overrides ...string) (*runner.Result, error) {
	e, err := spec.Parse(filepath.Join(t.dir, "trial.yaml"), "version: 1\n"+text, stages.All(), overrides...)
	if err != nil {
		return nil, err
	}
	return runner.Compute(t.Context(), e, runner.Options{Cache: t.dir, Afresh: true, Jobs: 1})
}

// run computes a spec. A stage that is refused has no rows.
func (t *trial) run(format string, args ...any) {
	t.text = fmt.Sprintf(format, args...)
	var err error
	if t.result, err = t.compute(t.text); err != nil {
		t.Fatalf("%v\n%s", err, t.text)
	}
	for o := range t.result.Outcomes() {
		if o.Status != runner.Failed {
			continue
		}
		at := slices.IndexFunc(refusals, func(r struct{ cause, advice string }) bool {
			return strings.Contains(o.Err.Error(), r.cause) && strings.Contains(o.Err.Error(), r.advice)
		})
		if at < 0 {
			t.Fatalf("%v\n%s", o.Err, t.text)
		}
		if strings.Contains(refusals[at].cause, "too s") {
			t.Logf("%v\n%s", o.Err, t.text)
		}
		t.tally(fmt.Sprintf("refused by %s: %s (%s)", o.Job.Stage.Kind.Name, refusals[at].cause, refusals[at].advice))
	}
}

// table returns nil for a stage that is not in the spec, or has no result.
func (t *trial) table(name string) *results.Table {
	if table := t.result.Table(name); table != nil && table.Len() > 0 {
		return table
	}
	return nil
}

// A claim is what the oracle says of one cell. Below floor, the error is measured beside that.
type claim struct {
	table, column string
	row           int
	want, floor   float64
}

func (c claim) allows(got float64) bool {
	return math.Abs(got-c.want) <= accuracy*max(math.Abs(c.want), c.floor) || math.IsNaN(got) && math.IsNaN(c.want)
}

// failed returns the claims that the result contradicts, in words.
func (t *trial) failed(claims []claim) (misses []string) {
	for _, c := range claims {
		table := t.table(c.table)
		if table == nil {
			continue
		}
		if got := table.Column(c.column).Number(c.row); !c.allows(got) {
			miss := math.Abs(got-c.want) / max(math.Abs(c.want), c.floor)
			misses = append(misses, fmt.Sprintf("%s.%s[%d] is %.7g, want %.7g (off by %.2g)",
				c.table, c.column, c.row, got, c.want, miss))
		}
	}
	return misses
}
