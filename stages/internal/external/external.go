// Package external holds what the stages that start another program have in common. NamedFiles finds the files that
// the program's result depends on, and Run runs it in a way that leaves no process behind.
package external

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// WaitDelay is an exec.Cmd's: how long to wait, once a program has ended, for a child that it left holding the pipes.
const WaitDelay = 200 * time.Millisecond

// A Tail keeps the end of a program's output.
type Tail []byte

// tailBytes is enough for a Python traceback, and little enough for a job's message.
const tailBytes = 4000

func (t *Tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-tailBytes):]
	return len(p), nil
}

// String drops any character that was cut in two.
func (t *Tail) String() string { return strings.ToValidUTF8(string(*t), "") }

// Errorf returns an error whose first line says what went wrong, and whose other lines are the output.
func (t *Tail) Errorf(format string, args ...any) error {
	message := fmt.Sprintf(format, args...) + "\n" + t.String()
	return errors.New(strings.TrimSpace(message))
}
