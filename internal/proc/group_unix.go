//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"
)

// Shell is a POSIX shell.
const Shell = "/bin/sh"

// watch leaves a process behind that kills the group when its stdin closes, as
// it does when belay ends in any way. It forks twice, so as to be nobody's child.
const watch = `exec 3<&0 </dev/null; ( (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-`

func (p *Process) guard(c *Cmd) error {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	p.lifeline, p.childEnds = lifeline, append(p.childEnds, watched)
	c.Args, c.Stdin = append([]string{Shell, "-c", watch, "sh"}, c.Args...), watched
	return nil
}

// Gone reports that no process has this id, as far as this one can see.
func Gone(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

func killGroup(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
