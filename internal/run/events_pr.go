package run

import (
	"fmt"

	"belay/internal/git"
	"belay/internal/text"
)

// The events in this file follow Finalized, in the newest finalized run of a branch. They change
// no state of that run, and its receipt covers only what came before them.

// Pushed moved the run's branch on a remote.
type Pushed struct {
	By       string   `json:"by"`
	Remote   string   `json:"remote"`
	Branch   string   `json:"branch"`
	Commit   git.Hash `json:"commit"`
	Replaced git.Hash `json:"replaced,omitempty"` // the commit that a forced push discarded
	Receipt  bool     `json:"receipt,omitempty"`  // the remote took refs/receipts/COMMIT too
}

// Published opened or updated the branch's pull request.
type Published struct {
	Number  int    `json:"number"`
	URL     string `json:"url"`
	Created bool   `json:"created,omitempty"`
}

// FollowTerms bound the following of a pull request.
type FollowTerms struct {
	Rounds      int    `json:"rounds"`
	Budget      Budget `json:"budget"` // of each round
	UntilMerged bool   `json:"until_merged,omitempty"`
}

// FollowGranted approves rounds of work on a pull request, and the pushing of their results.
type FollowGranted struct {
	By      string      `json:"by"`
	Remote  string      `json:"remote"`
	PushURL string      `json:"push_url"`
	Number  int         `json:"number"`
	Terms   FollowTerms `json:"terms"`
}

// FollowHandedOff permits one detached process to follow under the grant in force.
type FollowHandedOff struct {
	By             string `json:"by"`
	IntervalMillis int64  `json:"interval_ms"`
}

// FollowStarted says that a process follows the pull request.
type FollowStarted struct {
	PID int    `json:"pid"`
	By  string `json:"by"`
}

// RoundBegan is journaled before the run that does a round's work is made.
type RoundBegan struct {
	Number   int      `json:"number"`
	Head     string   `json:"head"`               // the pull request's commit
	Onto     git.Hash `json:"onto,omitempty"`     // the target's commit, if the round is a rebase
	Jobs     []string `json:"jobs,omitempty"`     // the names of failed jobs
	Comments []string `json:"comments,omitempty"` // the ids of comments
}

// RoundEnded says that a round's result was pushed, if it had one, and its comments answered.
type RoundEnded struct {
	Number int    `json:"number"`
	Run    string `json:"run,omitempty"` // none if no run was made, and then the round does not count
	Result string `json:"result"`
}

// FollowEnded ends a grant.
type FollowEnded struct {
	Reason string `json:"reason"`
}

func (*Pushed) Kind() string          { return "pushed" }
func (*Published) Kind() string       { return "published" }
func (*FollowGranted) Kind() string   { return "follow_granted" }
func (*FollowHandedOff) Kind() string { return "follow_handed_off" }
func (*FollowStarted) Kind() string   { return "follow_started" }
func (*RoundBegan) Kind() string      { return "round_began" }
func (*RoundEnded) Kind() string      { return "round_ended" }
func (*FollowEnded) Kind() string     { return "follow_ended" }

func (*Pushed) apply(*Run, Event)          {}
func (*Published) apply(*Run, Event)       {}
func (*FollowGranted) apply(*Run, Event)   {}
func (*FollowHandedOff) apply(*Run, Event) {}
func (*FollowStarted) apply(*Run, Event)   {}
func (*RoundBegan) apply(*Run, Event)      {}
func (*RoundEnded) apply(*Run, Event)      {}
func (*FollowEnded) apply(*Run, Event)     {}

func (b *Pushed) Describe() (who, words string) {
	words = fmt.Sprintf("pushed %s to %s on %s", b.Commit.Short(), b.Branch, b.Remote)
	if b.Replaced != "" {
		words += ", in place of " + b.Replaced.Short()
	}
	return "", words
}

func (b *Published) Describe() (who, words string) {
	if b.Created {
		return "", "opened " + b.URL
	}
	return "", "updated " + b.URL
}

func (b *FollowGranted) Describe() (who, words string) {
	return "", fmt.Sprintf("up to %s on pull request %d approved by %s", text.Count(b.Terms.Rounds, "round"), b.Number, b.By)
}

func (b *FollowHandedOff) Describe() (who, words string) {
	return "", "following goes on in the background"
}

func (b *FollowStarted) Describe() (who, words string) {
	return "", fmt.Sprintf("process %d follows the pull request", b.PID)
}

func (b *RoundBegan) Describe() (who, words string) {
	var causes []string
	if b.Onto != "" {
		causes = append(causes, "a conflict with "+b.Onto.Short())
	}
	if len(b.Jobs) > 0 {
		causes = append(causes, "the failure of "+text.List(b.Jobs, 5))
	}
	if len(b.Comments) > 0 {
		causes = append(causes, text.Count(len(b.Comments), "comment"))
	}
	return "", fmt.Sprintf("round %d answers %s", b.Number, text.List(causes, 3))
}

func (b *RoundEnded) Describe() (who, words string) {
	return "", fmt.Sprintf("round %d ended: %s", b.Number, b.Result)
}

func (b *FollowEnded) Describe() (who, words string) { return "", "following ended: " + b.Reason }

func init() {
	register(&Pushed{}, &Published{}, &FollowGranted{}, &FollowHandedOff{}, &FollowStarted{}, &RoundBegan{}, &RoundEnded{}, &FollowEnded{})
}
