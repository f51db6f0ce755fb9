package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"belay/internal/inspect"
	"belay/internal/problem"
	"belay/internal/run"
)

// maxWait is below the five minutes that Codex gives a tool by default.
const maxWait = 240

// These limit the parts of a status. With the rest, they stay under 8 KB.
const (
	maxAgentsBytes  = 1600
	maxStepsBytes   = 1600
	maxUsageBytes   = 600
	maxActionsBytes = 400
	maxDetailBytes  = 1600 // the plan before approval, or the result after
)

// status has the keys of belay status --json, with its lists paged and long texts cut.
type status struct {
	run.Summary
	Seq      int64             `json:"seq"`
	Actions  []inspect.Offer   `json:"actions"`
	Watch    string            `json:"watch,omitempty"`
	Phase    string            `json:"phase,omitempty"`
	ResetsAt time.Time         `json:"resets_at,omitzero"`
	Budget   run.BudgetStatus  `json:"budget"`
	Usage    []run.UsageStatus `json:"usage"`
	Plan     string            `json:"plan,omitempty"`
	Result   json.RawMessage   `json:"result,omitempty"`
	More     string            `json:"more,omitempty"`

	Steps       []run.StepStatus       `json:"steps"`
	NextSteps   int                    `json:"next_steps_offset,omitempty"`
	AgentCounts map[run.AgentState]int `json:"agent_counts,omitempty"`
	Agents      []run.AgentStatus      `json:"agents"`
	NextAgents  int                    `json:"next_agents_offset,omitempty"`
}

type statusArgs struct {
	target
	Wait         uint  `json:"wait,omitempty" jsonschema:"seconds, at most 240, to wait for a running run to stop, earn a gate or change phase"`
	After        int64 `json:"after,omitempty" jsonschema:"an earlier reply's seq: wait for a change since then, even if the run is not running"`
	StepsOffset  uint  `json:"steps_offset,omitempty"`
	AgentsOffset uint  `json:"agents_offset,omitempty"`
}

func (c call) status(ctx context.Context, in statusArgs) (status, error) {
	r, err := c.engine.Load(ctx, in.Run)
	if err == nil && in.Wait > 0 {
		if err = c.await(ctx, r, in); err == nil {
			r, err = c.engine.Load(ctx, r.ID) // waiting looks at the journal alone
		}
	}
	if err != nil {
		return status{}, err
	}
	return c.statusOf(r, in.StepsOffset, in.AgentsOffset), nil
}

func (c call) await(ctx context.Context, r *run.Run, in statusArgs) error {
	timeUp := problem.New(problem.Paused, "nothing has changed")
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(min(in.Wait, maxWait))*time.Second, timeUp)
	defer cancel()
	seen := len(r.Events)
	if in.After > 0 {
		seen = int(min(in.After, int64(seen)))
	}
	mayIdle := in.After > 0 && !r.Live
	err := c.engine.Await(ctx, r, func(r *run.Run) bool {
		fresh := r.Events[seen:]
		seen = len(r.Events)
		return !r.Live && !mayIdle || slices.ContainsFunc(fresh, isMilestone)
	})
	if errors.Is(err, timeUp) {
		return nil
	}
	return err
}

// isMilestone reports whether an event should end a wait. Routine events do not, since each reply costs the client's model a turn.
func isMilestone(e run.Event) bool {
	switch body := e.Body.(type) {
	case *run.Stopped, *run.Gated, *run.Phase, *run.Approved, *run.Answered, *run.Replied, *run.Assigned, *run.Retried, *run.Cancelled:
		return true
	case *run.Worked:
		return body.Question != nil
	}
	return false
}

// report is the reply of every tool that acts on a run.
func (c call) report(r *run.Run, err error) (status, error) {
	switch {
	case err == nil:
		return c.statusOf(r, 0, 0), nil
	case r != nil:
		return status{}, &runError{err, r.ID, r.Summary().State}
	}
	return status{}, err
}

func (c call) statusOf(r *run.Run, stepsOffset, agentsOffset uint) status {
	v := c.engine.View(r)
	full := v.Status()
	s := status{
		Summary: shortSummary(full.Summary), Seq: r.Head().Seq, Phase: clip(full.Phase, 100), ResetsAt: full.ResetsAt,
		Budget: full.Budget, AgentCounts: map[run.AgentState]int{},
	}
	for _, a := range full.Agents {
		s.AgentCounts[a.State]++
	}
	// What needs attention is on the first page.
	slices.SortStableFunc(full.Agents, func(a, b run.AgentStatus) int {
		return cmp.Compare(attentionRank(string(a.State)), attentionRank(string(b.State)))
	})
	slices.SortStableFunc(full.Steps, func(a, b run.StepStatus) int { return cmp.Compare(attentionRank(a.State), attentionRank(b.State)) })
	s.Agents, s.NextAgents = listPage(full.Agents, agentsOffset, maxAgentsBytes, shortAgent)
	s.Steps, s.NextSteps = listPage(full.Steps, stepsOffset, maxStepsBytes, shortStep)
	s.Actions, _ = listPage(full.Actions, 0, maxActionsBytes, func(o inspect.Offer) inspect.Offer { return o })
	var moreUsage int
	if s.Usage, moreUsage = listPage(full.Usage, 0, maxUsageBytes, shortUsage); moreUsage > 0 {
		s.More = `belay_show with part "status" has all usage`
	}
	switch result := string(full.Result); {
	case s.State == run.StateRunning:
		s.Watch = "belay watch " + r.ID
	case s.State == run.StateProposed:
		whole := v.Text(preview(r))
		if s.Plan = clip(whole, maxDetailBytes); s.Plan != whole {
			s.More = `belay_show with part "plan" has the whole plan`
		}
	case quotedSize(result) > maxDetailBytes:
		s.More = `belay_show with part "result" has the result`
	default:
		s.Result = full.Result
	}
	return s
}

// attentionRank ranks the states of steps and agents, most urgent first.
func attentionRank(state string) int {
	switch state {
	case "blocked", "waiting", "failed":
		return 0
	case "pending":
		return 2
	case "gated", "done":
		return 3
	}
	return 1
}

func shortSummary(s run.Summary) run.Summary {
	s.Goal, s.Reason, s.Workflow = clip(s.Goal, 200), clip(s.Reason, 600), clip(s.Workflow, 80)
	return s
}

func shortAgent(a run.AgentStatus) run.AgentStatus {
	a.Phase, a.Model, a.Error = clip(a.Phase, 80), clip(a.Model, 80), clip(a.Error, 200)
	return a
}

func shortStep(s run.StepStatus) run.StepStatus {
	s.Goal, s.Reason, s.Question = clip(s.Goal, 100), clip(s.Reason, 400), shortQuestion(s.Question)
	s.SetAside = shortPaths(s.SetAside)
	return s
}

func shortQuestion(q *run.Question) *run.Question {
	if q == nil {
		return nil
	}
	short := *q
	short.Text = clip(q.Text, 400)
	short.Paths = shortPaths(q.Paths)
	return &short
}

func shortPaths(paths []string) []string {
	short, more := listPage(paths, 0, 300, func(path string) string { return clip(path, 200) })
	if more > 0 {
		short = append(short, "…")
	}
	return short
}

func shortUsage(u run.UsageStatus) run.UsageStatus {
	u.Model = clip(u.Model, 80)
	return u
}
