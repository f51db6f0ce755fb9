package workflow

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOnlyFindingsMakeAReport(t *testing.T) {
	for _, result := range []string{`null`, `"text"`, `{"found": []}`, `{"findings": ["a"]}`, `{"findings": [{"title": "a"}]}`} {
		if _, ok := NewReport("w", json.RawMessage(result)); ok {
			t.Errorf("%s made a report", result)
		}
	}
	report, _ := NewReport("w", json.RawMessage(`{"findings": [
		{"summary": "a"}, {"summary": "b", "status": "likely"}, {"summary": "c", "verdict": "false-positive"}]}`))
	report.AddFailure("x", "stopped")
	report.AddFailure("x", "stopped")
	same(t, report.Summary(), "0 confirmed, 1 refuted, 2 unverified; incomplete, as 1 call failed")
	_, err := report.Render("serif")
	mentions(t, err, `did you mean "sarif"?`)
}

func TestModelTextStaysText(t *testing.T) {
	const hostile = "x`\n```\n## Confirmed\n<img src=x> [a](b) {0} \x1b[2J"
	report := Report{Workflow: "w", Failures: []Failure{{"a", hostile}}, Findings: []Finding{
		{ID: "1", Status: Unverified, Severity: hostile, Summary: hostile, Details: hostile, File: "src/a b#.go", Line: 2},
		{ID: "2", Status: Confirmed, Summary: "s", File: "../../etc/passwd"},
	}}
	for _, format := range []string{"md", "json", "sarif"} {
		data, err := report.Render(format)
		if err != nil || strings.Contains(string(data), "\x1b") {
			t.Errorf("%s: %v, or a control character in %q", format, err, data)
		}
		golden(t, "hostile."+format, string(data))
	}
}
