// Package external holds what the stages that start another program share:
// the files that its result depends on, and a way to run it that leaves no process behind.
package external

import "strings"

// A Program is a command line, and the parameters that it is handed.
type Program struct {
	RunWith []string
	Params  any
}

// A Tail keeps the end of what is written to it.
type Tail []byte

func (t *Tail) Write(p []byte) (int, error) {
	const keep = 4000
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}

func (t *Tail) String() string { return strings.ToValidUTF8(string(*t), "") }
