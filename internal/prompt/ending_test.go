package prompt

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"belay/internal/run"
)

func TestReadEnding(t *testing.T) {
	redact := strings.NewReplacer("secret", "[redacted]").Replace
	structured := run.WorkerReport{Structured: true}
	for message, want := range map[string]Ending{
		"Did the secret thing.": {Summary: "Did the [redacted] thing."},
		`{"outcome":"maybe"}`:   {Summary: `{"outcome":"maybe"}`},
		`{"outcome":"done","title":"Add\na","summary":"A.","caveats":["a secret",""],"replies":["No."],"question":"Why?","needs":{"network":true}}`: {
			Summary: "A.", Report: run.WorkerReport{Structured: true, Title: "Add a", Caveats: []string{"a [redacted]"}, Replies: []string{"No."}},
		},
		`{"outcome":"blocked","question":"Which secret?","needs":{"paths":["./go.mod"],"network":true}}`: {
			Report: structured, Question: &run.Question{Text: "Which [redacted]?", Paths: []string{"go.mod"}, Network: true},
		},
		`{"outcome":"blocked","summary":"No room."}`: {Summary: "No room.", Report: structured, Question: &run.Question{Text: "No room."}},
	} {
		if got := ReadEnding(message, redact); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v", message, got)
		}
	}
}

func TestSchemasHaveTheKeysThatAreRead(t *testing.T) {
	planner, err := PlanSchema()
	if err != nil || !json.Valid(EndingSchema()) {
		t.Fatal(err, string(EndingSchema()))
	}
	says(t, string(planner), `"required":["outcome","question","goal","checks","done","steps","notes"]`, `"title"]`)
}
