package run

import (
	"strconv"
	"strings"
	"time"

	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/plan"
)

// FinalID is the step that stands for the final gate.
const FinalID = "final"

// Run is the state that results from applying a run's events in order.
type Run struct {
	ID               string
	Created, Updated time.Time
	Branch           string // such as belay/name
	Onto             string // the user's branch when the run began, as a full ref
	Notices          []string
	Events           []Event

	Contract     Contract
	Digest       string
	LastApproved *Contract
	Changes      []string // from LastApproved to Contract
	Planning     Planning

	Steps      []*Step // the plan's, or those that the workflow added
	Final      *Step
	Gates      []Gate   // as they stand on the branch
	LastSigned *Gate    // the latest to be signed, even if it was rolled back
	BranchAt   git.Hash // where the branch was last seen; "" before it exists
	Results    map[CheckKey]CheckResult

	Agents   []*Agent
	Calls    map[string]Call
	CallIDs  map[string]string // by key, of a workflow's agents and steps
	Phase    string
	Returned *Returned

	Ops    int
	Tokens int64
	Active time.Duration
	Usage  []Usage

	Driver    *Started
	Live      bool // Driver's process still holds the run's lock; set by whoever loads the run
	Grant     *Granted
	Request   *Requested
	Stop      *Stopped
	Cancelled *Cancelled
	Finalized *Finalized
	Merged    *Merged

	approvedDigest string
	passedCommit   git.Hash         // the last to pass the final gate
	extraOps       int              // that retries and rollbacks added to the budget
	gatesByCommit  map[string]*Gate // also those that were rolled back
	steps          map[string]*Step // also those that a revision dropped
	agents         map[string]*Agent
	running        map[string]*Agent // those in a turn
	checkMillis    map[string]int64  // by step, also of attempts that were rolled back
	queued         []QueuedAgent     // since the script last began, also those that have started

	checkpoint *checkpoint // set while a revision of an approved contract is pending
}

// New is a run before its first event.
func New(id string) *Run {
	return &Run{
		ID: id, Results: map[CheckKey]CheckResult{}, Calls: map[string]Call{}, CallIDs: map[string]string{}, checkMillis: map[string]int64{},
		gatesByCommit: map[string]*Gate{}, steps: map[string]*Step{}, agents: map[string]*Agent{}, running: map[string]*Agent{},
	}
}

// Fold applies records, which follow those already applied.
func (r *Run) Fold(records []journal.Record) error {
	for _, rec := range records {
		e, err := Decode(rec)
		if err != nil {
			return err
		}
		r.Apply(e)
	}
	return nil
}

// Apply moves the run on by one event.
func (r *Run) Apply(e Event) {
	e.Body.apply(r, e)
	r.Events, r.Updated = append(r.Events, e), e.Time
}

// Head is the last event applied.
func (r *Run) Head() journal.Head {
	if len(r.Events) == 0 {
		return journal.Head{}
	}
	last := r.Events[len(r.Events)-1]
	return journal.Head{Seq: last.Seq, Hash: last.Hash}
}

// Step finds a step, or the final gate. It is nil for an unknown id.
func (r *Run) Step(id string) *Step { return r.steps[id] }

// Agent finds an agent that has had a turn, or is nil.
func (r *Run) Agent(id string) *Agent { return r.agents[id] }

// Approved reports whether the contract in force is approved.
func (r *Run) Approved() bool { return r.approvedDigest == r.Digest }

// Tip is the commit that the branch should be at.
func (r *Run) Tip() git.Hash {
	if len(r.Gates) == 0 {
		return r.Contract.Base
	}
	return r.Gates[len(r.Gates)-1].Commit
}

// Plan is the contract's plan, with the steps that a workflow added.
func (r *Run) Plan() plan.Plan {
	p := r.Contract.Plan
	if r.Contract.Workflow != nil {
		for _, s := range r.Steps {
			p.Steps = append(p.Steps, s.Step)
		}
	}
	return p
}

// Passed reports that nothing is left but to finalize.
func (r *Run) Passed() bool {
	if !r.Approved() {
		return false
	}
	if r.Contract.Workflow != nil || r.Contract.InPlace {
		if !r.Returned.Complete() {
			return false
		}
		if len(r.Gates) == 0 {
			return true
		}
	} else if len(r.Gates) < len(r.Steps) || len(r.Steps) == 0 {
		return false
	}
	return r.passedCommit == r.Tip() && r.Next(r.Final) == Land
}

// BranchRef is the full name of the run's branch.
func (r *Run) BranchRef() string { return "refs/heads/" + r.Branch }

// Ref names a ref that holds the run's evidence.
func (r *Run) Ref(name string) string { return Ref(r.ID, name) }

// RefsPrefix begins the name of every such ref.
const RefsPrefix = "refs/belay/"

// Ref names a ref that holds a run's evidence.
func Ref(id, name string) string { return RefsPrefix + id + "/" + name }

// AttemptRef is where the step's next snapshot is kept.
func (r *Run) AttemptRef(s Step) string {
	return r.Ref("steps/" + s.ID + "/" + strconv.Itoa(s.NextAttempt()))
}

// PartialRef keeps the work of an attempt that has no snapshot yet.
func (r *Run) PartialRef(s Step) string { return r.AttemptRef(s) + "-unfinished" }

// KnownTokens is the observed total, or nil if no usage was reported.
func (r *Run) KnownTokens() *int64 {
	for _, u := range r.Usage {
		if u.Observed {
			return new(r.Tokens)
		}
	}
	return nil
}

// withStep calls change on a step, if the run has it.
func (r *Run) withStep(id string, change func(*Step)) {
	if s := r.steps[id]; s != nil {
		change(s)
	}
}

// withNextAttempt calls change on a step, if number names the attempt that it has yet to snapshot.
func (r *Run) withNextAttempt(id string, number int, change func(*Step)) {
	if s := r.steps[id]; s != nil && s.isNextAttempt(number) {
		change(s)
	}
}

// withAttempt calls change on the attempt that number names, if the step has it.
func (r *Run) withAttempt(id string, number int, change func(*Attempt)) {
	r.withStep(id, func(s *Step) {
		if a := s.attempt(number); a != nil {
			change(a)
		}
	})
}

// addCheckTime counts the checks that ran for a step, and not those whose results it reused.
func (r *Run) addCheckTime(step string, results Results) {
	for _, c := range results {
		if !c.Reused {
			r.checkMillis[step] += c.Millis
		}
	}
}

// cacheResults keeps results for reuse by a later check of the same tree.
func (r *Run) cacheResults(results Results) {
	for _, c := range results {
		r.Results[c.Key()] = c
	}
}

// IDOfRef gives the run that a name made by Ref belongs to.
func IDOfRef(ref string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(ref, RefsPrefix), "/")
	return id
}
