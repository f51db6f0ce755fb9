package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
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
			sum += kibibytes(p.pid+"/smaps_rollup", "Pss:")
			if p.name == belayName {
				m.own = max(m.own, kibibytes(p.pid+"/status", "VmHWM:"))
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
	pid, parent, name string
	cpu               time.Duration // its own, and that of the children that it has waited for
}

func descendants() []process {
	children := map[string][]process{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		if stat, err := os.ReadFile(path); err == nil && len(stat) > 0 { // or it has ended
			p := parseStat(string(stat))
			children[p.parent] = append(children[p.parent], p)
		}
	}
	found := children[strconv.Itoa(os.Getpid())]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func parseStat(stat string) process {
	const tick = 10 * time.Millisecond // fixed by Linux's interface, whatever the kernel's own rate
	pid, rest, _ := strings.Cut(stat, " (")
	end := strings.LastIndexByte(rest, ')')
	fields := strings.Fields(rest[end+1:])
	p := process{pid: pid, name: rest[:end], parent: fields[1]}
	for _, field := range fields[11:15] {
		ticks, _ := strconv.Atoi(field)
		p.cpu += time.Duration(ticks) * tick
	}
	return p
}

// procField gives the words after the colon of a line of a file in /proc.
func procField(file, key string) []string {
	data, _ := os.ReadFile("/proc/" + file) // a process may end at any time
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, key) {
			_, value, _ := strings.Cut(line, ":")
			return strings.Fields(value)
		}
	}
	return nil
}

func kibibytes(file, key string) (n int) {
	if words := procField(file, key); len(words) > 0 {
		n, _ = strconv.Atoi(words[0])
	}
	return n
}

func loadAverage() string {
	data, _ := os.ReadFile("/proc/loadavg")
	load, _, _ := strings.Cut(string(data), " ")
	return load
}
