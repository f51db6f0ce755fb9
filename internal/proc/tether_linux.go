package proc

import "syscall"

// A session of its own leaves a child no terminal on which to prompt.
func tethered() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
