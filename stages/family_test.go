package stages_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

const family = `
datasets: {points: {use: table, path: points.csv, label: kind, features: [x1, x2]}}
models: {net: {use: mlp, hidden: [6], activation: tanh}}
solvers: {descent: {use: gradient_descent, model: net, data: points, loss: logistic, rate: 0.5, steps: 2, checkpoints: 1}}
bounds: {lpk: {use: loss_path_kernel, run: descent, resamples: 1000}}`

// A watcher records the progress of the stages lpk and long, and may act on it.
type watcher struct {
	lock   sync.Mutex
	shares []float64
	act    func(share float64)
}

func (*watcher) Begin(int)             {}
func (*watcher) Finish(runner.Outcome) {}

func (w *watcher) Progress(job *spec.Job, share float64) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if job.Stage.Name != "lpk" && job.Stage.Name != "long" {
		return
	}
	w.shares = append(w.shares, share)
	if w.act != nil {
		w.act(share)
	}
}

func (l lab) watch(ctx context.Context, w *watcher, overrides ...string) (*runner.Result, error) {
	options := runner.Options{Cache: filepath.Join(l.dir, "cache"), Observer: w}
	return runner.Compute(ctx, must(l.parse(family, overrides...)), options)
}

// interruptLate returns a watcher that cancels the context at 70% of a job.
// Progress is kept every few seconds, so the job is made to have worked that long by 60%.
func interruptLate(t *testing.T) (context.Context, *watcher) {
	ctx, interrupt := context.WithCancel(t.Context())
	t.Cleanup(interrupt)
	linger := sync.OnceFunc(func() { time.Sleep(3100 * time.Millisecond) })
	return ctx, &watcher{act: func(share float64) {
		if share >= 0.6 {
			linger()
		}
		if share >= 0.7 {
			interrupt()
		}
	}}
}

func TestAnInterruptedBoundTrainsLittleAgain(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	_, err := l.watch(interruptLate(t))
	if !errors.Is(err, context.Canceled) {
		t.Fatal("it was not interrupted:", err)
	}
	again := &watcher{}
	resumed := must(l.watch(t.Context(), again))
	if from := slices.Min(again.shares); from < 0.55 {
		t.Errorf("it went on from %.0f%%", 100*from)
	}
	l.wantTable(resumed.Table("lpk"), csvOf(newLab(t).run(family).Table("lpk")))
}

func TestAnotherDeltaTrainsNothingAgain(t *testing.T) {
	const delta = "bounds.lpk.delta=0.001"
	l, first, second := newLab(t), &watcher{}, &watcher{}
	must(l.watch(t.Context(), first))
	changed := must(l.watch(t.Context(), second, delta))
	if changed.Ran != 1 || len(first.shares) == 0 || len(second.shares) > 0 {
		t.Errorf("%d jobs ran, with %d steps of progress after %d", changed.Ran, len(second.shares), len(first.shares))
	}
	l.wantTable(changed.Table("lpk"), csvOf(newLab(t).run(family, delta).Table("lpk")))
}

func TestThirtyThousandResamples(t *testing.T) {
	result := newLab(t).run(family, "bounds.lpk.resamples=[30, 30000]")
	// The diameter of a family grows with it, and two steps cannot move a loss by 1.
	if u2 := result.Table("lpk").Column("u2").Floats; len(u2) != 2 || !(0 < u2[0] && u2[0] < u2[1] && u2[1] < 1) {
		t.Errorf("u2 is %v", u2)
	}
}

func TestAnInterruptedDescentGoesOnFromItsLastCheckpoint(t *testing.T) {
	t.Parallel()
	const descent = `
datasets: {points: {use: table, path: points.csv, label: kind, features: [x1, x2]}}
models: {net: {use: mlp, hidden: [6], activation: tanh}}
solvers: {long: {use: adam, model: net, data: points, loss: logistic, rate: 0.01, steps: 1000, batch_size: 3}}`
	l := newLab(t)
	options := runner.Options{Cache: filepath.Join(l.dir, "cache")}
	ctx, interrupter := interruptLate(t)
	options.Observer = interrupter
	if _, err := runner.Compute(ctx, must(l.parse(descent)), options); !errors.Is(err, context.Canceled) {
		t.Fatal("it was not interrupted:", err)
	}
	again := &watcher{}
	options.Observer = again
	resumed := must(runner.Compute(t.Context(), must(l.parse(descent)), options))
	if from := slices.Min(again.shares); from < 0.55 {
		t.Errorf("it went on from %.0f%%", 100*from)
	}
	l.wantTable(resumed.Table("long"), csvOf(newLab(t).run(descent).Table("long")))
}
