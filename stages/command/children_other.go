//go:build !unix

package command

import "os/exec"

// runWithChildren leaves the command in this console, whose Ctrl-C reaches its children too.
func runWithChildren(command *exec.Cmd) error { return command.Run() }
