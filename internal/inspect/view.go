package inspect

import (
	"context"
	"encoding/json"
	"os"
	"sync"

	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/workflow"
)

// View is how a front end reads a run. It follows the run as that is refreshed.
//
// Each method works its answer out from the exact run, and then passes the whole of it
// through redacted. So a field that is added to any of these types is covered too.
type View struct {
	run      *run.Run
	redactor func() *redact.Redactor
	conflict func() *Conflict // nil with no repository
	presence func() presence  // likewise
}

// ExactID is the exact id of a step or an agent, for naming it to the engine. It is not redacted, and is never shown.
type ExactID string

// View gives the view of a run.
func (in *Inspector) View(r *run.Run) *View {
	conflict := sync.OnceValue(func() *Conflict {
		found, _ := in.Conflict(context.Background(), r) // It is only advice, and a merge meets any error again.
		return found
	})
	presence := sync.OnceValue(func() presence { return in.presenceOf(context.Background(), r) })
	return &View{run: r, conflict: conflict, presence: presence, redactor: sync.OnceValue(func() *redact.Redactor {
		return in.finderFor(r).Redactor(r.Contract.Base, r.Contract.Copy).KeepingHome()
	})}
}

// ViewOf is View with no repository at hand. It knows the environment's secrets, and the shapes of credentials.
func ViewOf(r *run.Run) *View {
	return &View{run: r, redactor: sync.OnceValue(func() *redact.Redactor { return redact.New(os.Environ(), "") })}
}

func redacted[T any](v *View, value T) T { return redact.Value(v.redactor(), value) }

// currentConflict tries the merge once, when the run is first seen to have passed.
func (v *View) currentConflict() *Conflict {
	if v.conflict == nil || !v.run.Passed() || v.run.Live || v.run.Merged != nil {
		return nil
	}
	return v.conflict()
}

// ID is the run's id.
func (v *View) ID() string { return v.run.ID }

// Text redacts something that is said about the run, and is not in its journal.
func (v *View) Text(s string) string { return redacted(v, s) }

// EventCount is the number of events in the journal.
func (v *View) EventCount() int { return len(v.run.Events) }

// Event gives the event at an index, from 0.
func (v *View) Event(i int) run.Event { return v.Redact(v.run.Events[i]) }

// Redact makes one of the run's events fit to show.
func (v *View) Redact(e run.Event) run.Event {
	e.Body = redacted(v, e.Body)
	return e
}

// Answer is how a workflow's call to an agent ended. It is zero for any other agent.
func (v *View) Answer(key ExactID) run.Call {
	a := v.run.Agent(string(key))
	if a == nil {
		return run.Call{}
	}
	return redacted(v, v.run.Calls[a.Key])
}

// Question is what a step's worker, or with run.PlannerID the planner, waits to be told. It is nil if there is none.
func (v *View) Question(asker string) *run.Question { return redacted(v, v.run.OpenQuestion(asker)) }

// Returned is the end of a workflow's script, or nil.
func (v *View) Returned() *run.Returned { return redacted(v, v.run.Returned) }

// Findings is the report of a workflow whose result lists findings. result is that result, redacted.
func (v *View) Findings(result json.RawMessage) (report workflow.Report, ok bool) {
	r := v.run
	if r.Contract.Workflow == nil || r.Returned == nil {
		return report, false
	}
	if report, ok = workflow.NewReport(r.Contract.Workflow.Name, result); ok {
		for _, id := range r.Returned.Failed {
			reason := "it gave no result"
			if step := r.Step(id); step != nil && r.Why(step) != "" {
				reason = r.Why(step)
			} else if a := r.Agent(id); a != nil && a.Error != "" {
				reason = a.Error
			}
			report.AddFailure(v.Text(id), v.Text(reason))
		}
	}
	return report, ok
}
