package prompt

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"belay/internal/run"
	"belay/internal/text"
)

// The limits of what is kept of a worker's ending. Its log has all of it.
const (
	maxTitle    = 200
	maxRemark   = 1000
	maxRemarks  = 20
	maxQuestion = 4000
	maxNeeds    = 100
)

// Ending is what a worker's last message says.
type Ending struct {
	Summary  string
	Report   run.WorkerReport
	Question *run.Question // set if it is blocked
}

// EndingSchema is the strict schema of a worker's last message.
func EndingSchema() json.RawMessage { return json.RawMessage(render("ending", "")) }

// ReadEnding reads a worker's last message, with its words passed through redact.
// A message that is not an ending counts as done, with its text as the summary.
func ReadEnding(message string, redact func(string) string) Ending {
	var said struct {
		Outcome, Title, Summary, Question string
		Caveats, Replies                  []string
		Needs                             struct {
			Paths   []string
			Network bool
		}
	}
	if json.Unmarshal([]byte(message), &said) != nil || said.Outcome != "done" && said.Outcome != "blocked" {
		return Ending{Summary: redact(message)}
	}
	clean := func(s string, limit int) string { return text.Clip(strings.TrimSpace(redact(s)), limit) }
	cleanAll := func(items []string, most int) (kept []string) {
		for _, item := range items {
			if item = clean(item, maxRemark); item != "" && len(kept) < most && !slices.Contains(kept, item) {
				kept = append(kept, item)
			}
		}
		return kept
	}
	ending := Ending{Summary: strings.TrimSpace(redact(said.Summary)), Report: run.WorkerReport{
		Structured: true, Title: text.Line(clean(said.Title, maxTitle)),
		Caveats: cleanAll(said.Caveats, maxRemarks), Replies: cleanAll(said.Replies, maxRemarks),
	}}
	if said.Outcome == "blocked" {
		words := cmp.Or(clean(said.Question, maxQuestion), clean(said.Summary, maxQuestion), "It cannot go on, and did not say why.")
		ending.Question = &run.Question{Text: words, Paths: cleanAll(said.Needs.Paths, maxNeeds), Network: said.Needs.Network}
		for i, needed := range ending.Question.Paths {
			ending.Question.Paths[i] = path.Clean(needed)
		}
	}
	return ending
}
