package main

import (
	"os"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
)

// belayName is how belay's process is told from those around it.
const belayName = "belay"

// memory is in KiB.
type memory struct {
	tree int // the greatest sum of proportional set sizes over the processes that the work started
	own  int // the peak resident size of belay's own process
}

// sample raises m to the peaks that it sees during work.
func (m *memory) sample(every time.Duration, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		sum := 0
		for _, p := range descendants() {
			if p.borrowsMemory() {
				continue
			}
			sum += p.proportionalKiB()
			if p.name == belayName {
				status, _ := p.proc.NewStatus() // a process may end at any time
				m.own = max(m.own, int(status.VmHWM>>10))
			}
		}
		m.tree = max(m.tree, sum)
		select {
		case err := <-done:
			return err
		case <-time.After(every):
		}
	}
}

type process struct {
	proc        procfs.Proc
	pid, parent int
	name        string
	cpu         time.Duration // its own, and that of the children that it has waited for
}

func descendants() []process {
	const tick = 10 * time.Millisecond // fixed by Linux's interface, whatever the kernel's own rate
	children := map[int][]process{}
	procs, _ := procfs.AllProcs() // without /proc there is nothing to sample
	for _, p := range procs {
		if stat, err := p.Stat(); err == nil { // otherwise it has just ended
			ticks := int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
			children[stat.PPID] = append(children[stat.PPID], process{p, p.PID, stat.PPID, stat.Comm, time.Duration(ticks) * tick})
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func loadAverage() string {
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if load, err := fs.LoadAvg(); err == nil {
			return strconv.FormatFloat(load.Load1, 'f', 2, 64)
		}
	}
	return "unknown"
}
