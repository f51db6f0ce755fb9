package run

import "belay/internal/git"

// obligation is what a step owes before the evidence about its latest attempt counts again.
// A revision and a retry can both be outstanding, so the values combine as bits.
type obligation uint8

const (
	owesNothing         obligation = 0
	owesRetake          obligation = 1 // its terms changed, so its work needs a new snapshot
	owesRetry           obligation = 2 // a person asked for another attempt
	owesRetakeThenRetry            = owesRetake | owesRetry
)

// allowance bounds the attempts that a step makes before it is blocked.
// A retry or a revision starts a new one.
type allowance struct {
	start   int // how many attempts were made before it began
	granted int // the attempts that a retry gave, or 0 if only the budget applies
}

// Thread is the worker's conversation, which lasts from one attempt to the next.
type Thread struct {
	ID        string // the backend's, or "" before the first turn
	HandedOff bool   // a prewalk's executor has taken over
	Listed    bool   // a prewalk has made its to-do list
	Outdated  bool   // the step's terms changed after the worker was told them
	turn      turnState
}

// turnState relates the worker's latest turn to the step's latest snapshot.
type turnState uint8

const (
	turnCaptured    turnState = iota // no turn has begun since the snapshot
	turnBegun                        // the worker may have made edits that no snapshot holds
	turnMissedRetry                  // the same, and a retry arrived too late for the turn's prompt
)

// Assignment is a worktree that a person edits, under the manual backend.
type Assignment struct {
	State AssignmentState
	Base  git.Hash // the commit that the work starts from
	Dir   string
	Task  string
}

// AssignmentState says who has a step's worktree.
type AssignmentState uint8

// The states of an assignment. A snapshot returns it to Unassigned.
const (
	Unassigned AssignmentState = iota
	Editing                    // the person has yet to submit
	HandedIn                   // the person has submitted, and a snapshot is due
)

// scopeBinding ties a workflow's step to the workflow's approved scope.
type scopeBinding struct {
	inherited bool // the step has the workflow's whole scope, and follows changes to it
	exceeded  bool // a revision left the step's scope outside the workflow's
}
