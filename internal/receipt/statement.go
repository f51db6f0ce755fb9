// Package receipt turns a run into a signed statement of its evidence, and
// verifies and reports such statements with no journal at hand.
package receipt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
)

// The types that a receipt declares.
const (
	StatementType = "https://in-toto.io/Statement/v1"
	PredicateType = "urn:belay:receipt:v1"
	PayloadType   = "application/vnd.in-toto+json"
)

// Statement is an in-toto Statement v1. Its JSON is a stored format, which
// schemas/receipt.schema.json describes: add fields, and change the meaning of none.
type Statement struct {
	Type          string    `json:"_type"`
	Subject       []Subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Predicate `json:"predicate"`
}

// Subject is the code that a statement is about: the last gate's commit and tree.
type Subject struct {
	Name   string `json:"name"`
	Digest Code   `json:"digest"`
}

// Code names a commit and its tree.
type Code struct {
	Commit git.Hash `json:"gitCommit"`
	Tree   git.Hash `json:"gitTree,omitempty"` // absent from a preview with no gates
}

// Predicate is what was asked, changed, checked and judged.
type Predicate struct {
	Belay       string    `json:"belay"`
	Run         string    `json:"run"`
	Preview     bool      `json:"preview"`
	State       run.State `json:"state"`
	Reason      string    `json:"reason,omitempty"`
	FinalizedBy string    `json:"finalized_by,omitempty"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended"`
	Caveats     []string  `json:"caveats,omitempty"`
	CaveatKinds []string  `json:"caveat_kinds,omitempty"` // one for each caveat

	Goal      string       `json:"goal"`
	Source    *run.Source  `json:"source,omitempty"`    // without its text
	Documents []run.Source `json:"documents,omitempty"` // further sources, likewise
	Workflow  *Workflow    `json:"workflow,omitempty"`
	Contract  string       `json:"contract"`
	Base      git.Hash     `json:"base"`
	Dirty     []string     `json:"dirty,omitempty"`
	Origin    *Origin      `json:"origin,omitempty"`
	Acts      []Act        `json:"acts"`

	Steps  []Step      `json:"steps"`
	Gates  []run.Gate  `json:"gates"`
	Final  Final       `json:"final"`
	Merged *run.Merged `json:"merged,omitempty"` // into the user's branch, before the receipt was signed

	Setup          []string         `json:"setup,omitempty"`
	Copy           []string         `json:"copy,omitempty"`
	Sandbox        config.Sandbox   `json:"sandbox"`
	Backend        agent.Info       `json:"backend"`
	ReviewBackend  agent.Info       `json:"review_backend"`
	AlsoReviewedBy []run.Judge      `json:"also_reviewed_by,omitempty"`
	Required       []string         `json:"required,omitempty"` // the team's checks, which are among the final gate's
	Models         config.Models    `json:"models"`
	Prewalk        *config.Prewalk  `json:"prewalk,omitempty"`
	Profile        string           `json:"profile"`
	Budget         run.BudgetStatus `json:"budget"`
	Usage          []Usage          `json:"usage"`
	Timeline       []Span           `json:"timeline"`
	Journal        Head             `json:"journal"`
}

// Workflow is the script that added a run's steps.
type Workflow struct {
	Name   string   `json:"name"`
	Origin string   `json:"origin"`
	SHA256 string   `json:"sha256"`
	Scope  []string `json:"scope,omitempty"`
	Args   string   `json:"args,omitempty"`   // JSON, as text
	Result string   `json:"result,omitempty"` // JSON, as text
}

// Act is an approval, a revision or another intervention.
type Act struct {
	Time   time.Time `json:"time"`
	Kind   string    `json:"kind"` // the journal event's
	By     string    `json:"by,omitempty"`
	Digest string    `json:"digest,omitempty"` // of the contract that it proposed or approved
	Text   string    `json:"text"`
}

// Step is a step of the plan, and its attempts. The last of a gated step's is the one that landed.
type Step struct {
	plan.Step
	State    string      `json:"state"`
	Summary  string      `json:"summary,omitempty"` // the worker's account of a gated step's whole change
	SetAside []run.Aside `json:"set_aside,omitempty"`
	Attempts []Attempt   `json:"attempts"`
}

// Attempt is a snapshot and the evidence about it.
type Attempt struct {
	Base     git.Hash         `json:"base"`
	Tree     git.Hash         `json:"tree"`
	Files    []run.File       `json:"files,omitempty"`
	Summary  string           `json:"summary,omitempty"`  // the worker's own account
	Report   run.WorkerReport `json:"report,omitzero"`    // more of that account
	Question *run.Question    `json:"question,omitempty"` // the worker stopped to ask this
	Reused   bool             `json:"reused,omitempty"`   // earlier work, judged again under revised terms
	Checks   run.Results      `json:"checks,omitempty"`
	Proof    *run.Proof       `json:"proof,omitempty"`
	Verdict  *run.Verdict     `json:"verdict,omitempty"`
	Holds    []string         `json:"holds,omitempty"`   // why a person had to answer
	Unshown  []string         `json:"unshown,omitempty"` // files that the reviewer was not shown in full
	Answer   *run.Answered    `json:"answer,omitempty"`
	Combined *run.Combined    `json:"combined,omitempty"`
	Failure  string           `json:"shortfall,omitempty"` // why it earned no gate
}

// Final is the final gate: every distinct check, and their results on the subject.
type Final struct {
	Checks  []plan.Check `json:"checks"`
	Done    []string     `json:"done,omitempty"`
	Attempt *Attempt     `json:"attempt,omitempty"`
}

// Usage is what one role spent on one model.
type Usage struct {
	run.UsageStatus
	Label string `json:"label"` // observed, partial or unknown
}

// Span is a stretch of work: an agent's turn, a run of checks, or setup. A gate is a span of no length.
type Span struct {
	Lane    string    `json:"lane"` // the step, or else the agent, setupLane or baseLane
	Kind    string    `json:"kind"` // a role, checks, setup or gate
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Outcome string    `json:"outcome,omitempty"`
	Models  []string  `json:"models,omitempty"` // two after a hand-off
	Log     run.Log   `json:"log,omitzero"`
}

// Head is the last journal event that the statement covers.
type Head struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

// Code is the statement's subject.
func (s Statement) Code() Code { return s.Subject[0].Digest }

// Last is the step's latest attempt, or nil.
func (s Step) Last() *Attempt {
	if len(s.Attempts) == 0 {
		return nil
	}
	return &s.Attempts[len(s.Attempts)-1]
}

// encode gives compact JSON that is safe to print. As other tools do, it writes <, > and & as themselves.
func encode[T any](value T) ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	out := make([]byte, 0, plain.Len())
	for _, r := range strings.TrimSpace(plain.String()) {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out, nil
}
