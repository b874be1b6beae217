package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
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

	lock          sync.Mutex
	done, total   int
	estimator     *estimator
	startEstimate func() *estimator
	bars          map[*spec.Job]*bar // The whole run's is at nil.
}

// A bar is one line on the terminal. The library reads its caption from another goroutine.
type bar struct {
	*mpb.Bar
	caption atomic.Value
}

const (
	barSteps  = 1000
	barWidth  = 40
	barPeriod = 150 * time.Millisecond
	logPeriod = 5 * time.Second
)

func newProgress(w io.Writer, level hclog.Level, e *spec.Experiment, only []string) *progress {
	p := &progress{
		stopped:       make(chan struct{}),
		startEstimate: func() *estimator { return newEstimator(e, only, time.Now()) },
		bars:          map[*spec.Job]*bar{},
	}
	p.estimator = p.startEstimate()
	period := logPeriod
	if isTerminal(w) && level == hclog.Info {
		p.screen = mpb.New(mpb.WithOutput(w), mpb.WithWidth(barWidth))
		w, period = p.screen, barPeriod
	}
	p.log = hclog.New(&hclog.LoggerOptions{Output: w, Level: level, TimeFormat: time.TimeOnly})
	p.drawer.Go(func() {
		ticks := time.Tick(period)
		for {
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

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (p *progress) Begin(jobs int) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.done, p.total = 0, jobs
	p.estimator = p.startEstimate() // The run may be starting over.
}

func (p *progress) Progress(job *spec.Job, share float64) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.estimator.progress(job, share, time.Now())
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
	p.estimator.finish(o)
	p.removeBar(o.Job)
}

func (p *progress) draw() {
	p.lock.Lock()
	defer p.lock.Unlock()
	now := time.Now()
	left := p.estimator.describe(now)
	switch {
	case p.screen != nil:
		share := float64(p.done) / float64(max(1, p.total))
		p.drawBar(nil, share, fmt.Sprintf("%d of %d", p.done, p.total), left)
	case left == "":
		p.log.Info("progress", "done", p.done, "jobs", p.total)
	default:
		p.log.Info("progress", "done", p.done, "jobs", p.total, "left", left)
	}
	for job, pace := range p.estimator.running {
		done, left := fmt.Sprintf("%.0f%%", 100*pace.share), ""
		if seconds, known := pace.left(now); known {
			left = roughly(seconds)
		}
		if p.screen != nil {
			p.drawBar(job, pace.share, done, left)
		} else if left != "" {
			p.log.Info("running", "job", job.String(), "done", done, "left", left)
		}
	}
}

// roughly writes a duration in its two largest units.
func roughly(seconds float64) string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	whole := int64(seconds + 0.5)
	switch {
	case whole >= day:
		return fmt.Sprintf("%dd%dh", whole/day, whole%day/hour)
	case whole >= hour:
		return fmt.Sprintf("%dh%dm", whole/hour, whole%hour/minute)
	}
	return (time.Duration(whole) * time.Second).String()
}

func (p *progress) drawBar(job *spec.Job, share float64, done, left string) {
	if left != "" {
		done += ", " + left + " left"
	}
	b := p.bars[job]
	if b == nil {
		name := "jobs"
		if job != nil {
			name = job.String()
		}
		b = &bar{}
		b.caption.Store(done)
		caption := decor.Any(func(decor.Statistics) string { return b.caption.Load().(string) })
		b.Bar = p.screen.AddBar(barSteps,
			mpb.PrependDecorators(decor.Name(name, decor.WCSyncSpaceR)), mpb.AppendDecorators(caption))
		p.bars[job] = b
	}
	b.caption.Store(done)
	b.SetCurrent(min(barSteps-1, int64(share*barSteps+0.5))) // A full bar could no longer be removed.
}

func (p *progress) removeBar(job *spec.Job) {
	if b := p.bars[job]; b != nil {
		b.Abort(true)
		delete(p.bars, job)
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
	for job := range p.bars {
		p.removeBar(job)
	}
	p.screen.Wait()
}
