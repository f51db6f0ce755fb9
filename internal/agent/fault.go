package agent

import (
	"errors"
	"time"
)

// FaultKind says why a turn could not run.
type FaultKind string

// The kinds of fault.
const (
	Transient   FaultKind = "transient"   // a rate limit, an outage, or a backend or sandbox that died and restarts on the next Open
	UsageLimit  FaultKind = "usage-limit" // ResetsAt says until when, if known
	LoggedOut   FaultKind = "logged-out"
	ContextFull FaultKind = "context-full"
	Integration FaultKind = "integration" // a required MCP server is not available
	Rejected    FaultKind = "rejected"    // asking again will not help, as for an unknown model
	Unsupported FaultKind = "unsupported" // the backend's version, settings or managed policy rule out belay's sandbox
)

// Fault is a turn that could not run. It is never a judgement of the work.
type Fault struct {
	Kind     FaultKind
	Message  string
	ResetsAt time.Time
}

func (f *Fault) Error() string { return f.Message }

// ErrNoHandoff is a prewalk whose planner, though nudged, never made a to-do list and an edit.
var ErrNoHandoff = errors.New("the frontier model, though nudged, stopped without making a to-do list and then a first edit")
