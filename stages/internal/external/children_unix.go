//go:build unix

package external

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Run runs the command in a process group of its own, none of which outlives it. A watcher
// leads the group, and kills it when its pipe closes: when the command ends, or this process dies in any way.
func Run(command *exec.Cmd) error {
	leash, held, err := os.Pipe()
	if err != nil {
		return err
	}
	watcher := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	watcher.Stdin, watcher.SysProcAttr = leash, &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(watcher.Start(), leash.Close()); err != nil {
		return errors.Join(err, held.Close())
	}
	defer func() { _, _ = held.Close(), watcher.Wait() }()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watcher.Process.Pid}
	command.Cancel = held.Close
	return command.Run()
}
