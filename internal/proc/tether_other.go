//go:build !linux

package proc

import "syscall"

func tethered() *syscall.SysProcAttr { return detached() }
