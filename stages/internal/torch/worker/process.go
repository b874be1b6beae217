package worker

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unsafe"

	"github.com/boundlab/boundlab/stages/internal/external"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A process is one running worker. It serves one goroutine at a time, and ends at its first error.
type process struct {
	ctx       context.Context
	questions *bufio.Writer
	answers   *bufio.Reader
	kill      func()

	// The other two may be read only once ended is closed.
	ended  chan struct{}
	exit   error
	output external.Tail

	contents
}

// arguments are those of a method of the class Worker in serve.py.
type arguments map[string]any

// greeting is the line after which the worker's output is answers. Python's own start-up may print before it.
const greeting = "boundlab worker\n"

// pipeBytes is what a pipe holds on Linux, and so the most that is worth writing at a time.
const pipeBytes = 1 << 16

// start returns a worker that is ready for questions.
func (python Python) start(ctx context.Context) (*process, error) {
	stdin, questions, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	answers, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), questions.Close())
	}
	life, cancel := context.WithCancel(ctx)
	p := &process{ctx: ctx, ended: make(chan struct{})}
	p.questions = bufio.NewWriterSize(questions, pipeBytes)
	p.answers = bufio.NewReader(answers)
	p.kill = func() {
		cancel()
		<-p.ended
		_ = questions.Close()
		_ = answers.Close()
	}
	command := python.command(life, startScript)
	command.Stdin = stdin
	command.Stdout = stdout
	command.Stderr = &p.output
	go func() {
		p.exit = external.Run(command)
		// Whoever waits on the other ends now gets an error.
		_ = stdin.Close()
		_ = stdout.Close()
		close(p.ended)
	}()

	if err := p.greet(); err != nil {
		p.kill()
		return nil, err
	}
	return p, nil
}

// greet sends the worker its code, and skips its output up to the greeting.
func (p *process) greet() error {
	p.write(sources())
	_ = p.questions.Flush()
	for {
		line, err := p.answers.ReadString('\n')
		if err != nil {
			return p.explainExit()
		}
		if line == greeting {
			return nil
		}
	}
}

// write sends bytes. If that fails the worker has ended, and the next answer says why.
func (p *process) write(content []byte) { _, _ = p.questions.Write(content) }

// tell calls a method that gives no answer.
func (p *process) tell(method string, given arguments, arrays ...[]byte) {
	line, err := json.Marshal([]any{method, given})
	if err != nil {
		panic(err) // Settings and targets are finite.
	}
	p.write(append(line, '\n'))
	for _, array := range arrays {
		p.write(array)
	}
}

// ask calls a method, and decodes the fields of its answer into reply, unless that is nil.
func (p *process) ask(method string, given arguments, reply any) error {
	p.tell(method, given)
	_ = p.questions.Flush() // A worker that has stopped reading may still have said why.
	line, err := p.answers.ReadBytes('\n')
	if err != nil {
		return p.explainExit()
	}
	var failure struct{ Error string }
	if err := json.Unmarshal(line, &failure); err != nil {
		return fmt.Errorf("PyTorch's worker gave a damaged answer: %w", err)
	}
	if failure.Error != "" {
		return errors.New(failure.Error)
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(line, reply)
}

// fetch calls a method whose answer is arrays.
func (p *process) fetch(method string, given arguments, arrays ...[]byte) error {
	if err := p.ask(method, given, nil); err != nil {
		return err
	}
	return p.read(arrays...)
}

// read fills the arrays that follow an answer.
func (p *process) read(arrays ...[]byte) error {
	for _, array := range arrays {
		if _, err := io.ReadFull(p.answers, array); err != nil {
			return p.explainExit()
		}
	}
	return nil
}

// explainExit says why the worker ended without an answer.
func (p *process) explainExit() error {
	<-p.ended
	if err := p.ctx.Err(); err != nil {
		return err
	}
	cause := cmp.Or(p.exit, errors.New("exit status 0")).Error()
	if cause == "signal: killed" {
		cause += ", as when the system runs out of memory: lower batch_size, the model's size or --jobs"
	}
	return p.output.Errorf("PyTorch's worker died (%s)", cause)
}

// bytesOf views numbers as they lie in memory, which is how the worker on this machine reads them.
func bytesOf[T linalg.Float](numbers []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), linalg.Bytes[T](len(numbers)))
}
