package codex

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"belay/internal/agent"
)

// event is a notification. It has the fields of all those that belay reads.
type event struct {
	method string

	ThreadID string
	Turn     struct {
		ID, Status string
		Error      *turnError
	}
	Item       item
	TokenUsage struct{ Total counts }
	Plan       []struct{ Step, Status string }
	RateLimits struct{ Primary, Secondary window }

	WillRetry             bool
	Error                 turnError
	Name, Status, ToModel string
}

// item is something that an agent does or says.
type item struct {
	Type, ID, Status string

	Text, Phase, Delivery     string
	Command, AggregatedOutput string
	Changes                   []struct {
		Path string
		Kind struct {
			MovePath string `json:"move_path"`
		}
	}
	Server, Tool, Query string
	Result              struct{ Content []struct{ Text string } }
	Error               turnError

	Model, AgentThreadID string
	ReceiverThreadIDs    []string
}

type counts struct{ InputTokens, CachedInputTokens, OutputTokens int64 }

// since gives the growth of a total. Codex zeroes it when the context overflows.
func (c counts) since(before counts) agent.Tokens {
	return agent.Tokens{
		Input:  max(0, c.InputTokens-before.InputTokens),
		Cached: max(0, c.CachedInputTokens-before.CachedInputTokens),
		Output: max(0, c.OutputTokens-before.OutputTokens),
	}
}

type window struct {
	UsedPercent float64
	ResetsAt    int64
}

// turnError is an error object, or just its message.
type turnError struct {
	Message, AdditionalDetails string
	CodexErrorInfo             json.RawMessage
}

func (e *turnError) UnmarshalJSON(data []byte) error {
	type object turnError
	if json.Unmarshal(data, &e.Message) != nil {
		_ = json.Unmarshal(data, (*object)(e)) // an error here would drop the rest of the event
	}
	return nil
}

// Bounds on events kept for threads that nobody has claimed.
const (
	maxUnclaimedThreads = 4096
	maxUnclaimedEvents  = 256
)

// route gives an event to its thread. A thread's first events can come before
// the reply or item that says whose it is, so those are kept.
func (c *conn) route(e event) {
	m := c.members[e.ThreadID]
	switch {
	case e.method == "account/rateLimits/updated":
		c.noteLimits(e.RateLimits.Primary, e.RateLimits.Secondary)
		c.reportAllowance(e.RateLimits.Primary, e.RateLimits.Secondary)
	case e.method == "thread/closed":
		delete(c.unclaimed, e.ThreadID)
		if m != nil {
			delete(c.members, e.ThreadID)
			m.unload()
		}
	case m != nil:
		m.handle(e)
		m.thread.wakeUp()
	case e.ThreadID != "" && len(c.unclaimed) < maxUnclaimedThreads && len(c.unclaimed[e.ThreadID]) < maxUnclaimedEvents:
		c.unclaimed[e.ThreadID] = append(c.unclaimed[e.ThreadID], e)
	}
}

// reportAllowance tells each agent at work how full the fullest window is, if that is news to it.
// Codex does not say whose request brought the figure.
func (c *conn) reportAllowance(windows ...window) {
	fullest := slices.MaxFunc(windows, func(a, b window) int { return cmp.Compare(a.UsedPercent, b.UsedPercent) })
	used := agent.Allowance{Percent: int(fullest.UsedPercent)}
	if fullest.ResetsAt > 0 {
		used.ResetsAt = time.Unix(fullest.ResetsAt, 0)
	}
	for _, m := range c.members {
		if t := m.thread; t.current != nil && used.Percent > 0 && used.Percent != t.quota {
			t.quota = used.Percent
			t.report(agent.Activity{Kind: agent.Quota, Text: used.String(), Allowance: used})
			t.wakeUp()
		}
	}
}

// noteLimits keeps the time at which every spent window has reset.
func (c *conn) noteLimits(windows ...window) {
	c.resetsAt = time.Time{}
	for _, w := range windows {
		if at := time.Unix(w.ResetsAt, 0); w.UsedPercent >= 100 && w.ResetsAt > 0 && at.After(c.resetsAt) {
			c.resetsAt = at
		}
	}
}
