package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

// progress shows a run as bars on a terminal, and as log lines elsewhere. Jobs only note
// their state; a ticker draws it, so a quick run or a tiny job costs nothing.
type progress struct {
	log     hclog.Logger
	screen  *mpb.Progress // nil without a terminal
	stopped chan struct{}
	drawer  sync.WaitGroup

	lock        sync.Mutex
	done, total int
	whole       meter
	running     map[*spec.Job]*meter
}

type meter struct {
	started time.Time
	share   float64
	bar     *mpb.Bar
}

const (
	barSteps  = 1000
	barPeriod = 150 * time.Millisecond
	logPeriod = 5 * time.Second
)

func newProgress(w io.Writer, level hclog.Level) *progress {
	p := &progress{stopped: make(chan struct{}), whole: meter{started: time.Now()}, running: map[*spec.Job]*meter{}}
	period := logPeriod
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && level == hclog.Info {
		p.screen, period = mpb.New(mpb.WithOutput(w), mpb.WithWidth(40)), barPeriod
		w = p.screen
	}
	p.log = hclog.New(&hclog.LoggerOptions{Output: w, Level: level, TimeFormat: time.TimeOnly})
	p.drawer.Go(func() {
		for ticks := time.Tick(period); ; {
			select {
			case <-ticks:
				p.draw()
			case <-p.stopped:
				return
			}
		}
	})
	return p
}

func (p *progress) Begin(jobs int) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.total = jobs
}

func (p *progress) Progress(job *spec.Job, share float64) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.running[job] == nil {
		p.running[job] = &meter{started: time.Now()}
	}
	p.running[job].share = share
}

func (p *progress) Finish(o runner.Outcome) {
	if p.screen == nil && o.Status == runner.Ran && o.Seconds >= 1 {
		p.log.Info("ran", "job", o.Job.String(), "seconds", fmt.Sprintf("%.1f", o.Seconds))
	} else if p.log.IsDebug() {
		p.log.Debug(string(o.Status), "job", o.Job.String(), "key", o.Key)
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.done++
	p.running[o.Job].remove()
	delete(p.running, o.Job)
}

func (p *progress) draw() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.whole.share = float64(p.done) / float64(max(1, p.total))
	if p.screen == nil {
		p.log.Info("progress", "done", p.done, "jobs", p.total)
	} else {
		p.show(&p.whole, "jobs", p.total, decor.CountersNoUnit("%d of %d"))
	}
	for job, m := range p.running {
		if p.screen != nil {
			p.show(m, job.String(), barSteps, decor.NewPercentage("%d"))
		} else if elapsed := time.Since(m.started); m.share > 0 && elapsed > time.Second {
			left := time.Duration(float64(elapsed) * (1/m.share - 1))
			p.log.Info("running", "job", job.String(), "done", fmt.Sprintf("%.0f%%", 100*m.share), "left", left.Round(time.Second))
		}
	}
}

func (p *progress) show(m *meter, name string, steps int, count decor.Decorator) {
	if m.bar == nil {
		after := []decor.Decorator{count}
		if steps >= 50 { // a few unlike jobs say nothing of the time left
			after = append(after, decor.Name(", "), decor.NewAverageETA(decor.ET_STYLE_GO, m.started, nil), decor.Name(" left"))
		}
		m.bar = p.screen.AddBar(int64(steps), mpb.BarRemoveOnComplete(), mpb.PrependDecorators(decor.Name(name, decor.WCSyncSpaceR)), mpb.AppendDecorators(after...))
	}
	m.bar.SetCurrent(min(int64(steps)-1, int64(m.share*float64(steps)+0.5)))
}

func (m *meter) remove() {
	if m != nil && m.bar != nil {
		m.bar.Abort(true)
	}
}

func (p *progress) stop() {
	close(p.stopped)
	p.drawer.Wait()
	if p.screen == nil {
		return
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.whole.remove()
	for _, m := range p.running {
		m.remove()
	}
	p.screen.Wait()
}
