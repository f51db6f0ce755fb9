// Package audit compares a run's journal with its signatures, refs and logs, and repairs what differs.
package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/consent"
	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// Auditor examines the runs of one repository.
type Auditor struct {
	Repo    *git.Repo
	Store   *runstore.Store
	Consent consent.Source

	allRefs *allRefs // if set, it is read in place of git
}

// Explanation is where a run stands or, if it does not verify, what differs.
type Explanation struct {
	Run         string           `json:"run"` // "" if the journal cannot say
	Verifies    bool             `json:"verifies"`
	Goal        string           `json:"goal,omitempty"`
	State       run.State        `json:"state,omitempty"` // of a run that verifies
	Reason      string           `json:"reason,omitempty"`
	Steps       []run.StepStatus `json:"steps,omitempty"`
	Differences []Difference     `json:"differences"`
	Safe        []string         `json:"safe,omitempty"` // what the differences leave intact
	Next        []string         `json:"next"`
}

// Difference is one way in which evidence disagrees with the journal.
type Difference struct {
	Kind   string `json:"kind"` // database, chain, rewritten, signer, branch, objects, ref or log
	What   string `json:"what"`
	Repair string `json:"repair,omitempty"` // what Repair would do; none if it can do nothing
}

// Explain examines all of a run's evidence, its logs too. It writes nothing.
func (a *Auditor) Explain(ctx context.Context, name string) (Explanation, error) {
	for try := 0; ; try++ {
		x, err := a.examine(ctx, name, false)
		if err != nil {
			return Explanation{}, err
		}
		if len(x.found) == 0 || !x.r.Live || try == 2 { // a live run may have moved on between two looks
			return x.explanation(), nil
		}
	}
}

// Err is nil for a run that verifies.
func (x Explanation) Err() error {
	switch {
	case x.Verifies:
		return nil
	case x.Run == "":
		return problem.New(problem.Integrity, "the journal cannot be read").Then(x.Next...)
	}
	return problem.New(problem.Integrity, "run %s does not verify", x.Run).Then(x.Next...)
}

// examination is what was found in one run, and the changes that would repair it.
type examination struct {
	repo    *git.Repo
	store   *runstore.Store
	consent consent.Source

	r     *run.Run // the part of the journal that can be kept, with the repair applied
	found []Difference

	baseMissing bool   // git lacks the base, which no repair can bring back
	checkedOut  string // where a branch that must move is checked out

	damaged bool          // the database cannot be read
	cut     *journal.Head // what to truncate the chain to
	keys    []string      // signers to trust
	refs    map[string]git.Hash
	keep    map[string]git.Hash // objects to keep, by a name for their ref
	restore map[string]git.Hash // refs to set, or with "" to delete
	events  []run.Body
	logs    []run.Log
	lost    []string // objects whose loss is to be accepted
}

func (x *examination) addDifference(kind, repair, format string, args ...any) {
	x.found = append(x.found, Difference{Kind: kind, What: fmt.Sprintf(format, args...), Repair: repair})
}

func (x *examination) repairable() bool {
	return slices.ContainsFunc(x.found, func(d Difference) bool { return d.Repair != "" })
}

// examine compares a run's chain, signatures, objects, refs and logs. Each
// later comparison is with the run as the earlier ones would leave it. held
// says that the run's lock is this process's, and so no sign of a driver.
func (a *Auditor) examine(ctx context.Context, name string, held bool) (*examination, error) {
	x := &examination{repo: a.Repo, store: a.Store, consent: a.Consent, r: run.New(""), keep: map[string]git.Hash{}, restore: map[string]git.Hash{}}
	err := x.readChain(name)
	if problem.KindOf(err) == problem.Integrity {
		x.damaged = true
		x.addDifference("database", "move it aside and start an empty journal, which knows none of the runs so far",
			"the journal %s is damaged, and SQLite cannot read it", x.journalFile())
		return x, nil
	}
	if err != nil {
		return nil, err
	}
	x.r.Live = !held && a.Store.Live(x.r)
	if x.refs, err = a.refsOf(ctx, x.r); err != nil {
		return nil, err
	}
	if err := x.checkSignatures(ctx); err != nil || len(x.r.Events) == 0 {
		return x, err
	}
	for _, check := range []func(context.Context) error{x.checkObjects, x.checkBranch, x.checkRefs, x.checkLogs} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (x *examination) explanation() Explanation {
	r := x.r
	out := Explanation{Run: r.ID, Verifies: len(x.found) == 0, Goal: r.Contract.Plan.Goal, Differences: append([]Difference{}, x.found...)}
	if out.Verifies {
		s := r.Status()
		out.State, out.Reason, out.Steps, out.Next = s.State, s.Reason, s.Steps, s.Next
		if s.State == run.StatePaused && r.Stop != nil && r.Stop.Exit == problem.Integrity {
			out.Reason, out.Next = "it stopped on evidence that now verifies again", []string{"belay resume " + r.ID}
		}
		if r.Finalized != nil && r.Finalized.Receipt != "" && x.refs[r.Ref("receipt")] != r.Finalized.Receipt {
			out.Reason, out.Next = "its receipt was lost", []string{"belay history " + r.ID}
		}
		return out
	}
	out.Safe, out.Next = x.intact(), []string{x.nextCommand()}
	return out
}

// nextCommand is the command line that leads on from a run that does not verify.
func (x *examination) nextCommand() string {
	if !x.repairable() {
		return "belay cancel " + x.r.ID
	}
	var commands []string
	if x.r.Live && x.cut == nil { // a driver stops by itself at a broken chain
		commands = append(commands, "belay stop "+x.r.ID)
	}
	if x.checkedOut != "" {
		commands = append(commands, "git -C "+text.ShellWord(x.checkedOut)+" switch --detach")
	}
	return strings.Join(append(commands, x.repairCommand()), " && ")
}

func (x *examination) repairCommand() string {
	if x.damaged {
		return "belay repair"
	}
	return "belay repair " + x.r.ID
}

// intact says what a person can rely on.
func (x *examination) intact() []string {
	safe := []string{"Your checkout and your own branches are not affected."}
	if x.damaged {
		safe = append(safe, "The runs' work is in git, on the branches belay/* and under refs/belay/.")
		if backup := x.latestBackup(); backup != "" {
			safe = append(safe, "An earlier copy of the journal is "+backup+".")
		}
		return safe
	}
	var steps []string
	for _, g := range x.r.Gates {
		steps = append(steps, g.Step)
	}
	if len(steps) > 0 {
		safe = append(safe, "These steps keep their gates: "+text.List(steps, 5)+".")
	}
	if x.repairable() {
		safe = append(safe, "A repair backs the journal up first, deletes no commit and creates no gate.")
	}
	return safe
}
