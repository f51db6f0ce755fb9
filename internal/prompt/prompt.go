// Package prompt renders what belay tells each role. A role's
// instructions never vary, so that the model's prompt cache keeps hitting.
package prompt

import (
	"embed"
	"encoding/json"
	"strings"
	"sync"
	"text/template"

	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/schema"
	"belay/internal/text"
)

//go:embed text
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"fenced":    fenced,
		"list":      text.List,
		"line":      text.Line,
		"protected": func() string { return plan.ProtectedRule },
	}).ParseFS(files, "text/*"))
})

func render[T any](name string, data T) string {
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, name+".md", data); err != nil {
		panic(err) // the templates are embedded, and the tests render each
	}
	return strings.TrimSpace(out.String())
}

// fenced quotes text in a fence that nothing inside it can close.
func fenced(s string) string {
	fence := text.Fence(s, 3)
	return fence + "\n" + strings.TrimRight(s, "\n") + "\n" + fence
}

// Instructions are a role's fixed instructions, followed by the repository's own and by a description of its sandbox.
// What varies least comes first.
func Instructions(role run.Role, agentsMD string, s Surroundings) string {
	return render("instructions", struct {
		Role         run.Role
		AgentsMD     string
		Surroundings string
	}{role, agentsMD, render("surroundings", s)})
}

// Task is a worker's turn.
type Task struct {
	Intro       bool   // the thread does not know the step as it now is
	Goal        string // of the whole plan, if that is more than this step
	Step        plan.Step
	Documents   []run.Source   // one with no text is in the repository
	PlanNotes   string         // the planner's
	Rules       []string       // that its reviewer will apply
	Advisories  []run.Advisory // that are open on landed steps
	Earlier     []Landed       // the steps that it needs
	Last        *run.Attempt   // the attempt to repair
	SetAside    []run.Aside
	Rebased     bool // its work was moved onto a newer branch
	Conflicts   []string
	Answered    bool     // Last stopped at a question, so it is to be finished, not repaired
	OldNotes    []string // the person's notes and answers before Note
	Note        string
	Interrupted bool
	Lost        bool // the worktree has none of an interrupted turn's edits
	Suffix      string
}

// Landed is what a gated step did.
type Landed struct {
	ID, Summary string
	Files       []string
	Caveats     []string
}

// Work asks for a step, or for its repair.
func Work(t Task) string { return render("work", t) }

// Brief is a planner's turn.
type Brief struct {
	Goal       string
	Documents  []run.Source
	Checks     []plan.Check // that the final tree must pass
	Done       []string
	Given      plan.Step
	Suggested  []string // the project's usual checks
	Protected  []string
	Current    string   // the plan so far, as YAML
	Gated      []string // its steps that have landed
	Failure    *run.Attempt
	PlanNotes  string // the planner's own, on the plan so far
	Advisories []run.Advisory
	Notes      []string // the person's notes and answers
	Suffix     string
}

// Plan asks for a plan.
func Plan(b Brief) string { return render("plan", b) }

// PlanSchema is the strict schema of a planner's answer: a plan, with an outcome, notes and titles.
func PlanSchema() (json.RawMessage, error) {
	titled, err := schema.Extend(plan.PlannerSchema(), "{}", render("planner-step", ""), "properties", "steps", "items")
	if err != nil {
		return nil, err
	}
	return schema.Extend(titled, render("planner-first", ""), render("planner-last", ""))
}

// Again asks for another answer, and says why the last one could not be used.
func Again(why error) string { return render("again", why.Error()) }

// Redacted adds a note to a prompt in which credentials were masked.
func Redacted(prompt string) string { return prompt + "\n\n" + render("redacted", "") }

// Plain is a caller's own prompt, with a person's note and the run's suffix.
func Plain(prompt, note, suffix string) string {
	return render("plain", struct{ Prompt, Note, Suffix string }{prompt, note, suffix})
}

// Surroundings describe an agent's sandbox.
type Surroundings struct {
	Confined, Network         bool
	Ports, Readable, Writable []string
	HasSetup, SetUp           bool // the project has a setup, and it worked
}

// CompletesGoal reports whether the step must complete the plan's goal, as the planner's only step must.
func (t Task) CompletesGoal() bool { return run.AsksWholeGoal(t.Step.Done) }
