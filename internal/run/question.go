package run

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/text"
)

// PlannerID is the planner's id as an agent. No step may have it.
const PlannerID = "planner"

// Question is why a worker or the planner stopped, in its own words, and what it asks to be granted.
type Question struct {
	Text    string   `json:"text"`
	Paths   []string `json:"paths,omitempty"` // that it needs in its scope
	Network bool     `json:"network,omitempty"`
}

// Needs describes what a grant would give, or is "" if there is nothing to grant.
func (q Question) Needs() string {
	needs := slices.Clone(q.Paths)
	if q.Network {
		needs = append(needs, "the network")
	}
	return strings.Join(needs, ", ")
}

// String gives the question and its needs on one line.
func (q Question) String() string {
	if needs := q.Needs(); needs != "" {
		return text.Line(q.Text + " (it needs " + needs + ")")
	}
	return text.Line(q.Text)
}

// Asked says that the planner has a question in place of a plan. A worker's question comes with its snapshot.
type Asked struct {
	Question Question `json:"question"`
}

// Replied is a person's answer to a question. A grant's revision and approval come just before it.
type Replied struct {
	Step    string `json:"step"` // or PlannerID
	Attempt int    `json:"attempt,omitempty"`
	Text    string `json:"text,omitempty"`
	Granted bool   `json:"granted,omitempty"`
	By      string `json:"by"`
}

// Briefed is a person's note for the planner, which later plans must follow too.
type Briefed struct {
	Note string `json:"note"`
}

// NothingToDo ends a run that has no plan, because its goal is already met.
type NothingToDo struct {
	Notes string `json:"notes"`
}

func (*Asked) Kind() string       { return "asked" }
func (*Replied) Kind() string     { return "replied" }
func (*Briefed) Kind() string     { return "briefed" }
func (*NothingToDo) Kind() string { return "nothing_to_do" }

func init() { register(&Asked{}, &Replied{}, &Briefed{}, &NothingToDo{}) }

// Planning is the exchange between the planner and a person.
type Planning struct {
	Question *Question // that is still open
	Notes    []string  // the person's notes and answers
	Nothing  *NothingToDo
	answered bool // the planner has not been given the last answer
}

func (b *Asked) apply(r *Run, _ Event) { r.Planning.Question = &b.Question }

func (b *Briefed) apply(r *Run, _ Event) { r.Planning.Notes = append(r.Planning.Notes, b.Note) }

func (b *NothingToDo) apply(r *Run, _ Event) {
	// A contract with no steps permits nothing, so there is nothing left to approve.
	r.Planning.Nothing, r.Finalized, r.approvedDigest = b, &Finalized{By: "belay"}, r.Digest
}

func (b *Replied) apply(r *Run, e Event) {
	r.clearStop()
	if p := &r.Planning; b.Step == PlannerID && p.Question != nil {
		p.Notes, p.Question, p.answered = append(p.Notes, b.note("planner", *p.Question)), nil, true
	}
	r.withAttempt(b.Step, b.Attempt, func(a *Attempt) {
		if a.Question == nil {
			return
		}
		s := r.Step(b.Step)
		s.owes |= owesRetry
		s.Note, s.ResumedAt, s.checkpoint = joinNotes(s.Note, b.note("worker", *a.Question)), e.Seq, nil
	})
}

// note describes the exchange for every agent that is to be told of it.
func (b *Replied) note(asker string, q Question) string {
	answer := b.Text
	if b.Granted {
		answer = strings.TrimSpace("Granted: " + q.Needs() + ". " + answer)
	} else if q.Needs() != "" {
		answer += " (Not granted: " + q.Needs() + ".)"
	}
	return "The " + asker + " asked: " + text.Line(q.Text) + "\nThe person's answer: " + answer
}

func joinNotes(earlier, later string) string {
	if earlier == "" || later == "" || earlier == later {
		return cmp.Or(earlier, later)
	}
	return earlier + "\n\n" + later
}

// Describe implements Describer.
func (b *Asked) Describe() (who, words string) { return PlannerID, "asks: " + b.Question.String() }

// Describe implements Describer.
func (b *Replied) Describe() (who, words string) {
	words = "answered by " + b.By
	if b.Granted {
		words += ", with what it needs granted"
	}
	if b.Text != "" {
		words += ": " + text.Clip(text.Line(b.Text), 200)
	}
	return b.Step, words
}

// Describe implements Describer.
func (b *Briefed) Describe() (who, words string) {
	return PlannerID, "note: " + text.Clip(text.Line(b.Note), 200)
}

// Describe implements Describer.
func (b *NothingToDo) Describe() (who, words string) {
	return "", "Nothing to do: " + text.Line(b.Notes)
}

// OpenQuestion is what a step's worker, or with PlannerID the planner, waits to be told. It is nil if there is none.
func (r *Run) OpenQuestion(id string) *Question {
	if id == PlannerID {
		return r.Planning.Question
	}
	if s := r.Step(id); s != nil && r.Next(s) == Ask {
		return s.Last().Question
	}
	return nil
}

// Askers lists those who have an open question: the planner, and then steps.
func (r *Run) Askers() []string {
	ids := []string{PlannerID}
	for _, s := range r.Steps {
		ids = append(ids, s.ID)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return r.OpenQuestion(id) == nil })
}

// AnswerCommand is what to type to answer an open question, and to grant what it needs.
func (r *Run) AnswerCommand(id string) string {
	command := "belay answer " + r.ID
	if id == PlannerID {
		return command
	}
	command += " --step " + id
	if r.OpenQuestion(id).Needs() != "" && r.Contract.Workflow == nil {
		command += " --grant"
	}
	return command
}
