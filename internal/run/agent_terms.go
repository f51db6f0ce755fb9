package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/text"
)

// Source is a document that a plan was made from.
type Source struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Text   string `json:"text,omitempty"`
}

// AgentTerms say what agents are told, and who reviews.
type AgentTerms struct {
	Documents []Source          `json:"documents,omitempty"` // those after the contract's Source
	Planned   bool              `json:"planned,omitempty"`   // the planner made the plan
	Notes     string            `json:"notes,omitempty"`     // the planner's, for every worker
	Titles    map[string]string `json:"titles,omitempty"`    // the planner's commit subjects, by step

	Rules []config.ReviewRule `json:"rules,omitempty"`
	Also  []Judge             `json:"also,omitempty"` // who reviews beside the first reviewer
}

// Judge is a reviewer's backend and model.
type Judge struct {
	Backend agent.Info   `json:"backend"`
	Model   config.Model `json:"model"`
}

// String names the model, and where the code is sent for it.
func (j Judge) String() string {
	name := strings.TrimSpace(j.Model.Name + " " + parenthesized(j.Model.Effort))
	if name == "" {
		name = "its own model"
	}
	name = strings.TrimSpace(name + " on " + j.Backend.Name + " " + parenthesized(j.Backend.Provider))
	switch {
	case !j.Backend.Confines:
		name += ", which is not confined"
	case j.Backend.Online:
		name += ", whose commands have the network and its login"
	}
	return name
}

func parenthesized(s string) string {
	if s == "" {
		return ""
	}
	return "(" + s + ")"
}

// Judges lists every reviewer. All of them judge each change at once.
func (c Contract) Judges() []Judge {
	return append([]Judge{{Backend: c.ReviewBackend, Model: c.Models.Reviewer}}, c.Agents.Also...)
}

// ReviewOps is the number of operations that one review takes.
func (t AgentTerms) ReviewOps() int { return 1 + len(t.Also) }

// Documents lists all that the plan was made from.
func (c Contract) Documents() []Source {
	if c.Source == nil {
		return nil
	}
	return append([]Source{*c.Source}, c.Agents.Documents...)
}

// DocumentNames names those documents, for a goal.
func (c Contract) DocumentNames() string {
	var names []string
	for _, d := range c.Documents() {
		names = append(names, d.Path)
	}
	return text.List(names, 5)
}

// RulesForStep describes the review rules that a step's scope could come under.
func (t AgentTerms) RulesForStep(step plan.Step) []string {
	return t.rulesWhere(func(paths []string) bool { return plan.Overlap(plan.Step{Scope: paths}, step) })
}

// RulesForFiles describes the review rules that cover any of the files.
func (t AgentTerms) RulesForFiles(files []string) []string {
	return t.rulesWhere(func(paths []string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return plan.Match(paths, file) })
	})
}

func (t AgentTerms) rulesWhere(covers func(paths []string) bool) (rules []string) {
	for _, rule := range t.Rules {
		if len(rule.Paths) == 0 {
			rules = append(rules, rule.Text)
		} else if covers(rule.Paths) {
			rules = append(rules, "In "+strings.Join(rule.Paths, ", ")+": "+rule.Text)
		}
	}
	return rules
}

// Lines describes the terms for approval.
func (t AgentTerms) Lines() []Line {
	return slices.DeleteFunc(t.allLines(), func(l Line) bool { return len(l.Text) == 0 })
}

// allLines has a line for each part, even an empty one.
func (t AgentTerms) allLines() []Line {
	var documents, titles, review []string
	for _, d := range t.Documents {
		documents = append(documents, d.Path+" (sha256 "+text.Short(d.SHA256)+")")
	}
	for _, id := range slices.Sorted(maps.Keys(t.Titles)) {
		titles = append(titles, id+": "+t.Titles[id])
	}
	for _, judge := range t.Also {
		review = append(review, "also by "+judge.String())
	}
	if len(review) > 0 {
		review = append(review, fmt.Sprintf("all must pass, and each review takes %d operations", t.ReviewOps()))
	}
	notes := strings.FieldsFunc(t.Notes, func(r rune) bool { return r == '\n' })
	return []Line{
		{"And from", documents}, {"Notes", notes}, {"Titles", titles}, {"Review", review},
		{"Rubric", t.rulesWhere(func([]string) bool { return true })},
	}
}

func (t AgentTerms) changesFrom(old AgentTerms) (changes []string) {
	names := []string{"further documents", "the planner's notes", "commit titles", "further reviewers", "review rules"}
	before := old.allLines()
	for i, line := range t.allLines() {
		if !slices.Equal(before[i].Text, line.Text) {
			changes = append(changes, fmt.Sprintf("%s: %q -> %q", names[i], before[i].Text, line.Text))
		}
	}
	return changes
}
