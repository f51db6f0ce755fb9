package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"belay/internal/run"
	"belay/internal/schema"
)

// Case is what a reviewer judges.
type Case struct {
	Goal       string
	Context    string // the goal of the whole plan, if that is more than this step
	Scope      []string
	Documents  []run.Source   // one with no text is in the repository
	Landed     []Landed       // for the final review
	Advisories []run.Advisory // likewise
	Criteria   []string
	Attempt    run.Attempt
	SetAside   []run.Aside
	Earlier    []run.Finding
	Notes      []string // the person's notes and answers
	Suffix     string

	Diff    string
	Unshown []string // files that Diff does not have in full
	Decoded []string // files that git takes for binary, and that Diff has as text
}

// JudgesWholeGoal reports whether the change must complete the plan's goal, as the planner's only step must.
func (c Case) JudgesWholeGoal() bool { return run.AsksWholeGoal(c.Criteria) }

// Questions numbers the criteria.
func (c Case) Questions() []run.Criterion {
	questions := make([]run.Criterion, len(c.Criteria))
	for i, criterion := range c.Criteria {
		questions[i] = run.Criterion{ID: fmt.Sprintf("c%d", i+1), Text: criterion}
	}
	return questions
}

// Review asks for a verdict.
func Review(c Case) string { return render("review", c) }

// VerdictSchema has one required property per criterion, so that none can be skipped.
func VerdictSchema(c Case) (*schema.Schema, error) {
	return schema.Compile(json.RawMessage(render("verdict", c.Questions())))
}

// ReadVerdict validates an answer to VerdictSchema.
func ReadVerdict(c Case, s *schema.Schema, answer string) (run.Verdict, error) {
	valid, err := s.Accept(answer)
	if err != nil {
		return run.Verdict{}, err
	}
	var said struct {
		Decision run.Decision
		Summary  string
		Criteria map[string]run.Criterion
		Findings []run.Finding
	}
	if err := json.Unmarshal(valid, &said); err != nil {
		return run.Verdict{}, err
	}
	said.Summary = cmp.Or(strings.TrimSpace(said.Summary), "(no summary)")
	verdict := run.Verdict{Decision: said.Decision, Summary: said.Summary, Criteria: c.Questions(), Findings: said.Findings}
	for i, q := range verdict.Criteria {
		verdict.Criteria[i].Met, verdict.Criteria[i].Evidence = said.Criteria[q.ID].Met, said.Criteria[q.ID].Evidence
	}
	return verdict.Reconcile(), nil
}
