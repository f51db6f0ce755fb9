package proc

import (
	"os"
	"syscall"
)

// Shell is a POSIX shell, such as Git for Windows provides.
const Shell = "sh"

// Windows has no process groups to guard.
func (*Process) guard(*Cmd) error { return nil }

// Gone is always false, since belay drives no run on Windows itself.
func Gone(int) bool { return false }

func killGroup(p *os.Process) error { return p.Kill() }

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
