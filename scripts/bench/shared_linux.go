package main

import (
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// borrowsMemory reports a child that still runs in its parent's address space,
// between vfork and exec. For that instant /proc gives it all of the parent's memory.
func (p process) borrowsMemory() bool {
	const addressSpace = 1 // KCMP_VM
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(p.pid), uintptr(p.parent), addressSpace, 0, 0, 0)
	return errno == 0 && order == 0
}

// proportionalKiB is the process's resident memory, with shared pages divided among their users.
func (p process) proportionalKiB() int {
	rollup, _ := p.proc.ProcSMapsRollup() // a process may end at any time
	return int(rollup.Pss >> 10)
}

func processorName() string {
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cores, err := fs.CPUInfo(); err == nil && len(cores) > 0 {
			return cores[0].ModelName
		}
	}
	return "an unknown processor"
}

// childrenCPU is the time of the children that have ended and been waited for. It leaves out detached processes and servers.
func childrenCPU() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
