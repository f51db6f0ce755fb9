package run

import (
	"slices"
	"strings"
	"time"

	"belay/internal/git"
	"belay/internal/problem"
)

// Created is a run's first event.
type Created struct {
	Belay    string   `json:"belay"` // its version
	Branch   string   `json:"branch"`
	Onto     string   `json:"onto,omitempty"` // the user's branch, as a full ref
	Contract Contract `json:"contract"`
	Digest   string   `json:"digest"`
	Notices  []string `json:"notices,omitempty"`
}

// Revised replaces the contract, which then needs approval.
type Revised struct {
	Why      string   `json:"why"`
	Changes  []string `json:"changes,omitempty"` // from the contract that was last approved
	Contract Contract `json:"contract"`
	Digest   string   `json:"digest"`
}

// Approved accepts a contract.
type Approved struct {
	Digest string `json:"digest"`
	By     string `json:"by"` // how consent was given: a prompt, --yes, elicitation or a policy
}

// Bounds limit one command's driving.
type Bounds struct {
	Steps    int      `json:"steps,omitempty"`
	Until    string   `json:"until,omitempty"`
	Parallel int      `json:"parallel,omitempty"`
	Jobs     int      `json:"jobs,omitempty"` // checks at once
	Merge    bool     `json:"merge,omitempty"`
	Wait     bool     `json:"wait,omitempty"`   // wait through a usage limit or an outage
	Only     Stage    `json:"only,omitempty"`   // Plan, Check or Review; or Land, for all that needs no worker
	Note     string   `json:"note,omitempty"`   // for the planner
	Reland   []string `json:"reland,omitempty"` // land only these steps again, after a rollback

	FinalizeBy string `json:"finalize_by,omitempty"` // who agreed beforehand that the run be finalized
	MaxQuota   int    `json:"max_quota,omitempty"`   // pause at this percentage of the plan's allowance
	Detached   bool   `json:"detached,omitempty"`    // nobody is at the driver's terminal
}

// WaitsOutLimits reports whether the driver waits through a usage limit or an outage, which would otherwise pause the run.
func (b Bounds) WaitsOutLimits() bool { return b.Wait || b.Detached }

// Finalizes reports whether a command with these bounds goes on to finalize the run.
func (b Bounds) Finalizes() bool { return len(b.Reland) == 0 && (b.Only == "" || b.Only == Land) }

// Granted permits one detached process to drive the run, within the bounds of the command that started it.
type Granted struct {
	By       string   `json:"by"`
	Yes      bool     `json:"yes,omitempty"` // it may finalize too
	Bounds   Bounds   `json:"bounds"`
	Finalize git.Hash `json:"finalize,omitempty"` // the tip that By agreed to finalize
}

// Started says that a process drives the run.
type Started struct {
	PID int    `json:"pid"`
	By  string `json:"by,omitempty"`
}

// Clock adds active time.
type Clock struct {
	Millis int64 `json:"ms"`
}

// Stopped ends a process's driving. A zero Exit with a Reason is a bound that was asked for.
type Stopped struct {
	Exit     problem.Kind `json:"exit"`
	Reason   string       `json:"reason,omitempty"`
	Next     []string     `json:"next,omitempty"`
	ResetsAt time.Time    `json:"resets_at,omitzero"`
}

// Requested asks the driving process to pause or stop.
type Requested struct {
	Now   bool   `json:"now,omitempty"`   // stop, rather than pause at a safe point
	Agent string `json:"agent,omitempty"` // only this one
}

// Cancelled ends a run for good.
type Cancelled struct {
	By string `json:"by"`
}

// Noted is a remark: a warning, or a line that a workflow logged.
type Noted struct {
	Text    string `json:"text"`
	Warning bool   `json:"warning,omitempty"`
}

// Repaired records what belay repair did.
type Repaired struct {
	By      string   `json:"by"`
	Actions []string `json:"actions"`
	Lost    []string `json:"lost,omitempty"` // objects whose loss it accepted
	Logs    []Log    `json:"logs,omitempty"` // logs that no longer match their digests
}

// AcceptsLoss reports whether the repair accepted that git no longer has an object.
func (b *Repaired) AcceptsLoss(id git.Hash) bool {
	// Release 0.1.0 stored no list, and ended the action's text with the object's short id.
	return slices.Contains(b.Lost, string(id)) || b.Lost == nil && slices.ContainsFunc(b.Actions, func(action string) bool {
		return strings.HasSuffix(action, "("+id.Short()+")")
	})
}

// Finalized hands the branch to the user.
type Finalized struct {
	By      string   `json:"by,omitempty"`
	Receipt git.Hash `json:"receipt,omitempty"` // the blob of the signed envelope; none if nothing was gated
}

// Merged fast-forwarded the user's branch.
type Merged struct {
	Branch  string   `json:"branch"`
	From    git.Hash `json:"from"`
	To      git.Hash `json:"to"`
	Results Results  `json:"results,omitempty"` // the final checks, run again if the branch had moved
}

func (*Created) Kind() string   { return "created" }
func (*Revised) Kind() string   { return "revised" }
func (*Approved) Kind() string  { return "approved" }
func (*Granted) Kind() string   { return "granted" }
func (*Started) Kind() string   { return "started" }
func (*Clock) Kind() string     { return "clock" }
func (*Stopped) Kind() string   { return "stopped" }
func (*Requested) Kind() string { return "requested" }
func (*Cancelled) Kind() string { return "cancelled" }
func (*Noted) Kind() string     { return "noted" }
func (*Repaired) Kind() string  { return "mended" }
func (*Finalized) Kind() string { return "finalized" }
func (*Merged) Kind() string    { return "merged" }

func (b *Created) apply(r *Run, e Event) {
	r.Created, r.Branch, r.Onto, r.Notices = e.Time, b.Branch, b.Onto, b.Notices
	r.Contract, r.Digest = b.Contract, b.Digest
	r.adoptContract()
}

func (b *Revised) apply(r *Run, _ Event) {
	if r.Approved() {
		r.saveCheckpoint()
	}
	r.Contract, r.Digest, r.Changes = b.Contract, b.Digest, b.Changes
	r.Stop, r.Grant, r.Finalized = nil, nil, nil
	if r.Contract.Workflow != nil {
		r.Returned = nil
	}
	if r.Approved() { // the revision is a withdrawal
		r.restoreCheckpoint()
	}
	r.adoptContract()
}

func (b *Approved) apply(r *Run, _ Event) {
	if b.Digest == r.Digest {
		approved := r.Contract
		r.extraOps = r.MaxOps() - approved.Budget.Ops
		r.LastApproved, r.approvedDigest, r.Changes, r.Stop = &approved, b.Digest, nil, nil
		r.checkpoint = nil
	}
}

func (b *Granted) apply(r *Run, _ Event) { r.Grant = b }

func (b *Started) apply(r *Run, _ Event) {
	r.abandonTurns()
	r.Driver, r.Stop, r.Grant, r.Request, r.queued = b, nil, nil, nil, nil
}

func (b *Clock) apply(r *Run, _ Event) { r.Active += time.Duration(b.Millis) * time.Millisecond }

func (b *Stopped) apply(r *Run, _ Event) {
	r.abandonTurns()
	r.Driver, r.Stop, r.Request = nil, b, nil
}

func (b *Requested) apply(r *Run, _ Event) {
	if b.Agent == "" {
		r.Request = b
	} else if a := r.Agent(b.Agent); a != nil && a.Key != "" && a.State != AgentDone {
		a.State = AgentStopped
		r.Calls[a.Key] = Call{Agent: a.ID, Error: "it was stopped"}
	}
}

func (b *Cancelled) apply(r *Run, _ Event) { r.Cancelled = b }
func (*Noted) apply(*Run, Event)           {}
func (*Repaired) apply(r *Run, _ Event)    { r.clearStop() }
func (b *Finalized) apply(r *Run, _ Event) { r.Finalized = b }
func (b *Merged) apply(r *Run, _ Event)    { r.Merged = b }
func init() {
	register(
		&Created{}, &Revised{}, &Approved{}, &Granted{}, &Started{}, &Clock{}, &Stopped{},
		&Requested{}, &Cancelled{}, &Noted{}, &Repaired{}, &Finalized{}, &Merged{},
	)
}
