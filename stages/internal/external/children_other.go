//go:build !unix

package external

import "os/exec"

// Run leaves the command in this console, whose Ctrl-C reaches its children too.
func Run(command *exec.Cmd) error { return command.Run() }
