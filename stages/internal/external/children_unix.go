//go:build unix

package external

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Run runs the command in a process group of its own, none of which outlives it.
// A watcher leads the group, and kills it when its input closes: when the command ends or is cancelled,
// or when this process dies in any way.
func Run(command *exec.Cmd) error {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	watcher := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	watcher.Stdin = readEnd
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(watcher.Start(), readEnd.Close()); err != nil {
		return errors.Join(err, writeEnd.Close())
	}
	defer func() {
		_ = writeEnd.Close()
		_ = watcher.Wait() // It always ends by killing itself.
	}()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watcher.Process.Pid}
	command.Cancel = writeEnd.Close
	return command.Run()
}
