package proc

import (
	"os"
	"syscall"
)

func killGroup(p *os.Process) error { return p.Kill() }

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
