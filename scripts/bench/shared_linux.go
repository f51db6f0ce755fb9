package main

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// borrowsMemory reports a child that still runs in its parent's address space,
// between vfork and exec. For that instant /proc gives it all of the parent's memory.
func (p process) borrowsMemory() bool {
	const addressSpace = 1 // KCMP_VM
	pid, _ := strconv.Atoi(p.pid)
	parent, _ := strconv.Atoi(p.parent)
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(pid), uintptr(parent), addressSpace, 0, 0, 0)
	return errno == 0 && order == 0
}
