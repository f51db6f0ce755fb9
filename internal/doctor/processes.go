package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"belay/internal/run"
	"belay/internal/text"
)

// Process drives a run, or is left over: it works in belay's cache, with no belay above it.
type Process struct {
	PID      int    `json:"pid"`
	Program  string `json:"program"` // its arguments may hold secrets
	Run      string `json:"run,omitempty"`
	Dir      string `json:"dir,omitempty"`
	Leftover bool   `json:"leftover"`
}

// processCheck only reports: a process in a worktree could be the user's own.
func (d *Doctor) processCheck() ([]Process, Check) {
	const name = "processes"
	processes := []Process{}
	var assigned []string
	if d.Repo != nil {
		runs, _ := d.Store.VerifiedRuns() // a fault of the journal is reported under its own name
		for _, r := range runs {
			if r.Live {
				processes = append(processes, Process{PID: r.Driver.PID, Program: "belay", Run: r.ID})
			}
			for _, s := range r.Steps {
				if s.Assignment.State != run.Unassigned && r.IsOpen() {
					assigned = append(assigned, s.Assignment.Dir)
				}
			}
		}
	}
	if runtime.GOOS != "linux" {
		return processes, skipped(name, "leftover ones are found only on Linux")
	}
	driven := text.Count(len(processes), "run") + " at work"
	var pids []string
	for _, p := range findLeftovers(d.Dirs.Cache, assigned) {
		processes, pids = append(processes, p), append(pids, strconv.Itoa(p.PID))
	}
	if len(pids) == 0 {
		return processes, passed(name, "%s, none left over", driven)
	}
	return processes, passed(name, "%s, %d left over in belay's worktrees", driven, len(pids)).
		warns("belay doctor --processes", "kill "+strings.Join(pids, " "))
}

// findLeftovers lists the processes that work inside the cache with no belay above them.
// It leaves out the worktrees that are assigned to a person.
func findLeftovers(cache string, assigned []string) (found []Process) {
	inside := func(dir, top string) bool {
		top, err := filepath.EvalSymlinks(top)
		return err == nil && strings.HasPrefix(dir+"/", top+"/")
	}
	procs, _ := procfs.AllProcs() // without /proc there is nothing to find
	sort.Sort(procs)
	stats := map[int]procfs.ProcStat{}
	for _, p := range procs {
		if stat, err := p.Stat(); err == nil { // otherwise it has just ended
			stats[p.PID] = stat
		}
	}
	for _, p := range procs {
		stat, alive := stats[p.PID]
		dir, _ := p.Cwd() // another user's process is unreadable, and none of belay's
		if !alive || dir == "" || !inside(dir, cache) || slices.ContainsFunc(assigned, func(top string) bool { return inside(dir, top) }) {
			continue
		}
		// The process that guards a command is not belay's descendant, but it is in the command's group.
		if !underBelay(stats, p.PID) && !underBelay(stats, stat.PGRP) {
			found = append(found, Process{PID: p.PID, Program: stat.Comm, Dir: dir, Leftover: true})
		}
	}
	return found
}

// underBelay reports whether a process, or one of its ancestors, is a belay.
func underBelay(stats map[int]procfs.ProcStat, pid int) bool {
	for range len(stats) { // ids that were reused could form a loop
		stat, ok := stats[pid]
		if !ok {
			break
		}
		if stat.Comm == "belay" || stat.Comm == stats[os.Getpid()].Comm {
			return true
		}
		pid = stat.PPID
	}
	return false
}
