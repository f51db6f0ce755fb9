package proposal

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"belay/internal/run"
	"belay/internal/text"
)

// The outcomes of a planner's turn.
const (
	OutcomePlan     = "plan"
	OutcomeQuestion = "question"
	OutcomeNothing  = "nothing"
)

// maxNotes bounds the planner's notes, which are in every worker's prompt.
const maxNotes = 8000

// PlannerAnswer is a planner's last message, split into its plan and what it says beside that.
type PlannerAnswer struct {
	Outcome, Question, Notes string

	titles map[string]string // by step
	plan   []byte            // with only the keys that a plan has
}

// ReadPlannerAnswer splits a planner's last message, and passes its remarks through redact. A message with no
// outcome is a plan. The error is for the planner to mend; a plan's own mistakes are found by WithAnswer.
func ReadPlannerAnswer(c run.Contract, message string, redact func(string) string) (PlannerAnswer, error) {
	a := PlannerAnswer{Outcome: OutcomePlan, plan: []byte(message)}
	var keys map[string]json.RawMessage
	if json.Unmarshal(a.plan, &keys) != nil {
		return a, nil
	}
	take := func(from map[string]json.RawMessage, key string, limit int) (value string) {
		_ = json.Unmarshal(from[key], &value) // What is absent or no string counts as empty.
		delete(from, key)
		return text.Clip(strings.TrimSpace(redact(value)), limit)
	}
	outcome := take(keys, "outcome", 40)
	a.Question, a.Notes = take(keys, "question", maxNotes), take(keys, "notes", maxNotes)
	var steps []map[string]json.RawMessage
	if json.Unmarshal(keys["steps"], &steps) == nil {
		for _, step := range steps {
			var id string
			if title := take(step, "title", 200); title != "" && json.Unmarshal(step["id"], &id) == nil {
				if a.titles == nil {
					a.titles = map[string]string{}
				}
				a.titles[id] = text.Line(title)
			}
		}
		keys["steps"], _ = json.Marshal(steps) // It was just decoded, so it encodes.
	}
	a.plan, _ = json.Marshal(keys)
	switch open, ticked, _ := countBoxes(c.Documents()); {
	case outcome == OutcomeQuestion && a.Question == "":
		return a, errors.New("the outcome is question, but question is empty")
	case outcome == OutcomeQuestion, outcome == OutcomeNothing:
		a.Outcome = outcome
	case outcome != OutcomePlan && outcome != "":
		return a, fmt.Errorf("the outcome must be plan, question or nothing, not %q", outcome)
	case steps != nil && len(steps) == 0 && open == 0 && ticked > 0:
		a.Outcome = OutcomeNothing
	}
	return a, nil
}

// AllTicked reports documents that hold nothing but headings and ticked boxes, with no goal
// but to complete them. No planner is needed to see that there is nothing to do.
func AllTicked(c run.Contract) bool {
	open, ticked, prose := countBoxes(c.Documents())
	return open+prose == 0 && ticked > 0 && (c.Plan.Goal == "Complete "+c.Source.Path || c.Plan.Goal == "Complete "+c.DocumentNames())
}

// countBoxes counts the lines of Markdown that are open tasks, ticked tasks, and anything else but a heading.
func countBoxes(documents []run.Source) (open, ticked, prose int) {
	task := regexp.MustCompile(`^(?:[-*+]|\d+[.)])\s+\[([ xX])\]`)
	for _, d := range documents {
		for line := range strings.Lines(d.Text) {
			line = strings.TrimSpace(line)
			switch box := task.FindStringSubmatch(line); {
			case box != nil && box[1] == " ":
				open++
			case box != nil:
				ticked++
			case line != "" && line[0] != '#':
				prose++
			}
		}
	}
	return open, ticked, prose
}
