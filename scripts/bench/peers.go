package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
)

// cewpChange takes one checkpoint through the fewest commands that finalize it.
func (l *lab) cewpChange(repair bool) entry {
	if l.cewp == "" {
		return nil
	}
	return func(s *site) *contender {
		var id string
		supervise := func(verb string, flags ...string) func() error {
			return func() error {
				return s.run(append([]string{"node", l.cewp, "supervise", verb, id, "--json"}, flags...)...)
			}
		}
		verify := supervise("verify")
		if repair {
			verify = all(failing(verify), supervise("retry", "--yes"), verify)
		}
		return &contender{
			name: "CEWP", requests: changeRequests, prepare: s.does("node", l.cewp, "policy", "set", "full-authority"),
			work: all(
				s.does("node", l.cewp, "supervise", "plan", "--json", "--goal", changeGoal, "--scope", changed, "--verify", changeCheck, "--stop", changeDone),
				func() error {
					var planned struct {
						Data struct{ Run struct{ RunID string } }
					}
					err := json.Unmarshal(s.out.Bytes(), &planned)
					id = planned.Data.Run.RunID
					return err
				},
				supervise("approve", "--yes"), supervise("execute", "--yes"), verify,
				supervise("review", "--yes"), supervise("receipt"), supervise("finalize", "--yes"),
			),
			check: all(s.printed(`"status": "completed"`), s.printed(`"decision": "PASS"`)),
		}
	}
}

// workflowsAgents runs the same file as belay does, on the same Codex.
func (l *lab) workflowsAgents(agents int) entry {
	if l.workflows == "" {
		return nil
	}
	return func(s *site) *contender {
		store := s.path("store")
		return &contender{
			name: "Codex-Workflows", requests: agents * agentRequests,
			prepare: all(s.writeWorkflow(agents), func() error { return os.RemoveAll(store) }),
			work:    s.does("node", l.workflows, "run", s.path(workflowFile), "--no-watch", "--adapter", "exec", "--store-root", store, "--run-id", "bench"),
			check:   all(s.does("cat", filepath.Join(store, "runs/bench/final.md")), s.answered(agents)),
		}
	}
}

// cewpStatus has a single run stored.
func (l *lab) cewpStatus() entry {
	if l.cewp == "" {
		return nil
	}
	return func(s *site) *contender {
		change := l.cewpChange(false)(s)
		change.site = s
		return &contender{
			name: "CEWP's `supervise status`, 1 run", prepare: sync.OnceValue(change.untimed),
			work: s.does("node", l.cewp, "supervise", "status"), check: s.printed("completed"),
		}
	}
}

func (l *lab) workflowsValidate() entry {
	if l.workflows == "" {
		return nil
	}
	return func(s *site) *contender {
		return &contender{
			name: "Codex-Workflows' `validate " + workflowFile + "`", prepare: s.writeWorkflow(64),
			work: s.does("node", l.workflows, "validate", s.path(workflowFile)), check: s.printed(`"ok": true`),
		}
	}
}
