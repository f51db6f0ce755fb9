package run

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"belay/internal/plan"
)

// withGatedSteps is a run in which each step was gated after the attempts that are given for it.
func withGatedSteps(steps ...*Step) *Run {
	r := New("id")
	r.Final = &Step{Step: plan.Step{ID: FinalID}}
	for _, s := range steps {
		for i := range s.Attempts {
			s.Attempts[i].Number = i + 1
		}
		r.steps[s.ID], r.Gates = s, append(r.Gates, Gate{Claim: Claim{Step: s.ID}})
	}
	return r
}

func TestAccountSaysWhatChangedAndWhatIsInDoubt(t *testing.T) {
	advising := func(paths ...string) *Reviewed {
		review := &Reviewed{}
		for _, path := range paths {
			review.Verdict.Findings = append(review.Verdict.Findings, Finding{Severity: "advisory", Path: path, Message: "Update it."})
		}
		return review
	}
	api := []File{{Path: "api.go"}}
	r := withGatedSteps(
		&Step{Step: plan.Step{ID: "api"}, Attempts: []Attempt{
			{Snapshot: Snapshot{Summary: "Adds fetch.", Files: api}, Reviewed: advising("api.go", "README")},
			{Snapshot: Snapshot{Summary: "The finding is resolved.", Files: api}, Reviewed: advising("docs.md")},
		}},
		&Step{Step: plan.Step{ID: "docs"}, Attempts: []Attempt{{}, {
			Snapshot: Snapshot{Summary: "Documents\nit.", Files: []File{{Path: "docs.md"}}, Report: WorkerReport{Structured: true, Caveats: []string{"Not built."}}},
			Reviewed: &Reviewed{Verdict: Verdict{Decision: Human, Said: Revise, Summary: "Too long."}, Unshown: []string{"logo.png"}},
			Answered: &Answered{Approve: true, By: ByFlag},
		}}},
	)
	want := ChangeSummary{
		Changed: []string{"api: Adds fetch. Then: The finding is resolved.", "docs: Documents it."},
		Doubts: []string{
			"docs: the worker cautions: Not built.", "api: the reviewer advises: README: Update it.",
			"docs: the flag --yes overruled the reviewer, who said: Too long.", "docs: the reviewer was not shown all of logo.png",
		},
	}
	if got := r.ChangeSummary(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestManyCriteriaAreGroupedAndNoneIsLost(t *testing.T) {
	s := &Step{Step: plan.Step{ID: "a"}}
	for i := range 1001 {
		s.Done = append(s.Done, fmt.Sprint("fact ", i))
	}
	got := withGatedSteps(s).gatedCriteria()
	if facts := strings.Count(strings.Join(got, ""), "fact "); len(got) > maxStepCriteria || facts != 1001 {
		t.Errorf("%d criteria have %d facts", len(got), facts)
	}
}
