package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Opinion is the review of one of several reviewers. The attempt's Reviewed follows once all have given theirs.
type Opinion struct {
	Agent  string   `json:"agent"`
	Judge  Judge    `json:"judge"`
	Review Reviewed `json:"review"`
}

func (*Opinion) Kind() string { return "opinion" }

func init() { register(&Opinion{}) }

func (b *Opinion) apply(r *Run, _ Event) {
	r.withAttempt(b.Review.Step, b.Review.Attempt, func(a *Attempt) {
		if a.Tree == b.Review.Tree {
			a.Opinions = append(slices.Clip(a.Opinions), b)
		}
	})
}

// Describe implements Describer.
func (b *Opinion) Describe() (who, words string) {
	return b.Review.Step, b.name() + " says " + b.Review.Verdict.Word()
}

func (b *Opinion) name() string { return cmp.Or(b.Judge.Model.Name, b.Judge.Backend.Name) }

// JudgeID names a step's reviewer by its place among the contract's Judges.
func JudgeID(step string, place int) string {
	if place == 0 {
		return ReviewerID(step)
	}
	return ReviewerID(step) + strconv.Itoa(place+1)
}

// OpinionOf is what a reviewer has said of the attempt, or nil.
func (a *Attempt) OpinionOf(agent string, judge Judge) *Opinion {
	for _, o := range a.Opinions {
		if o.Agent == agent && Digest(o.Judge) == Digest(judge) {
			return o
		}
	}
	return nil
}

// Combine makes one review of several, which passes only if each does. Its summary has each reviewer's own decision.
func Combine(opinions []*Opinion) *Reviewed {
	all := opinions[0].Review
	all.Holds, all.Verdict = nil, Verdict{Decision: Pass, Criteria: slices.Clone(all.Verdict.Criteria)}
	severity := []Decision{Pass, Human, Revise}
	var summaries []string
	for _, o := range opinions {
		v := o.Review.Verdict
		if summary := o.name() + ", " + v.Word() + ": " + v.Summary; v.Decision == Pass {
			summaries = append(summaries, summary)
		} else {
			summaries = slices.Insert(summaries, 0, summary) // A summary is often cut short, and this part matters most.
		}
		if slices.Index(severity, v.Decision) > slices.Index(severity, all.Verdict.Decision) {
			all.Verdict.Decision = v.Decision
		}
		for _, c := range v.Criteria {
			if i := slices.IndexFunc(all.Verdict.Criteria, func(k Criterion) bool { return k.ID == c.ID }); i >= 0 && !c.Met {
				all.Verdict.Criteria[i] = c
			}
		}
		all.Verdict.Findings = appendNew(all.Verdict.Findings, v.Findings...)
		all.Holds = appendNew(all.Holds, o.Review.Holds...)
	}
	all.Verdict.Summary = strings.Join(summaries, "\n")
	return &all
}

// appendNew appends the items that a list does not have yet.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
