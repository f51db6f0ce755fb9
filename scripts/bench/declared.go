package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/run"
	"belay/internal/scripted"
)

// benchDeclared runs the workflow files that Codex-Workflows ships, as they are.
func benchDeclared(l *lab) error {
	if l.workflows == "" {
		return nil
	}
	dir := filepath.Join(l.workflows, "../../workflows")
	names, _ := fs.Glob(os.DirFS(dir), "*.workflow.js")
	if len(names) == 0 {
		return fmt.Errorf("%s has no workflow files", dir)
	}
	// Each agent has a finding of its own, so that later phases have work.
	s, err := l.site("declared", tinyFiles, func(r scripted.Request) scripted.Reply {
		return scripted.Say(fmt.Sprintf(findings, "Found by "+r.Thread))
	})
	if err != nil {
		return err
	}
	var rows [][]string
	for _, name := range names {
		c := &contender{name: name, site: s, work: s.does(l.belay, "workflow", "run", filepath.Join(dir, name), "--yes")}
		if err := c.timed(); err != nil {
			return err
		}
		status, err := s.status()
		if err != nil {
			return err
		}
		done, phases := 0, map[string]bool{}
		for _, a := range status.Agents {
			phases[a.Phase] = true
			if a.State == run.AgentDone {
				done++
			}
		}
		if status.State != run.StateFinalized || done == 0 || done != len(status.Agents) {
			return fmt.Errorf("%s is %s, with %d of %d agents done", name, status.State, done, len(status.Agents))
		}
		rows = append(rows, []string{name, count(len(phases)), count(done), duration(c.median())})
	}
	l.section("Codex-Workflows' own files (`declared`)", "Run unchanged by `belay workflow run`. Each agent answers at once, with one finding.")
	l.table([]string{"File", "Phases", "Agents done", "Time"}, rows...)
	return nil
}
