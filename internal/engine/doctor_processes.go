package engine

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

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

// processVital only reports: a process in a worktree could be the user's own.
func (e *Engine) processVital() ([]Process, Vital) {
	const name = "processes"
	processes := []Process{}
	var lent []string
	if e.Repo != nil {
		runs, _ := e.soundRuns() // a fault of the journal is reported under its own name
		for _, r := range runs {
			if r.Live {
				processes = append(processes, Process{PID: r.Driver.PID, Program: "belay", Run: r.ID})
			}
			for _, s := range r.Steps {
				if s.Assignment.State != run.Unassigned && unfinished(r) == nil {
					lent = append(lent, s.Assignment.Dir)
				}
			}
		}
	}
	if runtime.GOOS != "linux" {
		return processes, skipped(name, "leftover ones are found only on Linux")
	}
	driven := text.Count(len(processes), "run") + " at work"
	var pids []string
	for _, p := range leftovers(e.Dirs.Cache, lent) {
		processes, pids = append(processes, p), append(pids, strconv.Itoa(p.PID))
	}
	if len(pids) == 0 {
		return processes, fine(name, "%s, none left over", driven)
	}
	return processes, fine(name, "%s, %d left over in belay's worktrees", driven, len(pids)).
		warns("belay doctor --processes", "kill "+strings.Join(pids, " "))
}

type processStat struct {
	program       string
	parent, group int
}

// leftovers looks in /proc, leaving out the worktrees that are lent to a person.
func leftovers(cache string, lent []string) (found []Process) {
	inside := func(dir, top string) bool {
		top, err := filepath.EvalSymlinks(top)
		return err == nil && strings.HasPrefix(dir+"/", top+"/")
	}
	table := processTable()
	for _, pid := range slices.Sorted(maps.Keys(table)) {
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)) // another user's is none of belay's
		if dir == "" || !inside(dir, cache) || slices.ContainsFunc(lent, func(top string) bool { return inside(dir, top) }) {
			continue
		}
		// A command's guard is nobody's child, but is in the command's group.
		if !underBelay(table, pid) && !underBelay(table, table[pid].group) {
			found = append(found, Process{PID: pid, Program: table[pid].program, Dir: dir, Leftover: true})
		}
	}
	return found
}

func underBelay(table map[int]processStat, pid int) bool {
	for range len(table) { // ids that were reused could form a loop
		p, ok := table[pid]
		if !ok {
			break
		}
		if p.program == "belay" || p.program == table[os.Getpid()].program {
			return true
		}
		pid = p.parent
	}
	return false
}

func processTable() map[int]processStat {
	table := map[int]processStat{}
	entries, _ := os.ReadDir("/proc") // without it there is nothing to find
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// "pid (program) state parent group …", where the program's name may hold anything.
		stat, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "stat")) // it may have ended
		from, to := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
		if from < 0 || to < from {
			continue
		}
		p, state := processStat{program: string(stat[from+1 : to])}, ""
		if _, err := fmt.Sscan(string(stat[to+1:]), &state, &p.parent, &p.group); err == nil {
			table[pid] = p
		}
	}
	return table
}
