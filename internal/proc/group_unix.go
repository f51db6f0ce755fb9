//go:build unix

package proc

import (
	"os"
	"syscall"
)

func killGroup(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
