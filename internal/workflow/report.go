package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"belay/internal/problem"
	"belay/internal/suggest"
	"belay/internal/text"
)

// Status says what became of a finding.
type Status string

// A finding is unverified unless its script says otherwise.
const (
	Confirmed  Status = "confirmed"
	Unverified Status = "unverified"
	Refuted    Status = "refuted"
)

// Report presents the findings that a workflow returned.
type Report struct {
	Workflow string    `json:"workflow"`
	Subject  string    `json:"subject,omitempty"` // what was examined, if not everything
	Counts   Counts    `json:"counts"`
	Findings []Finding `json:"findings"` // by status, then severity
	Failures []Failure `json:"failures,omitempty"`
}

// Counts keeps the three statuses apart.
type Counts struct {
	Confirmed  int `json:"confirmed"`
	Refuted    int `json:"refuted"`
	Unverified int `json:"unverified"`
}

// Finding is one claimed defect. Its text comes from models.
type Finding struct {
	ID         string   `json:"id"`
	Status     Status   `json:"status"`
	Severity   string   `json:"severity,omitempty"` // blocker, high, medium or low
	Summary    string   `json:"summary"`
	File       string   `json:"file,omitempty"`
	Line       int      `json:"line,omitempty"`
	Details    string   `json:"details,omitempty"`
	Evidence   []string `json:"evidence,omitempty"`
	Repro      string   `json:"repro,omitempty"`
	Reason     string   `json:"reason,omitempty"`     // for its status
	Duplicates []string `json:"duplicates,omitempty"` // other reports that were merged into it
	Fix        *Fix     `json:"fix,omitempty"`
}

// Fix is the step that was started for a finding. It has a commit, or why not.
type Fix struct {
	Step   string `json:"step"`
	Commit string `json:"commit,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Failure is an agent or step that gave no result.
type Failure struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// NewReport reads a script's result. ok is false unless that holds a list of findings, each with a summary.
func NewReport(workflow string, result json.RawMessage) (report Report, ok bool) {
	var read struct {
		Subject  string
		Failures []Failure
		Findings []struct {
			Finding
			Verdict Status
		}
	}
	if json.Unmarshal(result, &read) != nil || read.Findings == nil {
		return Report{}, false
	}
	report = Report{Workflow: workflow, Subject: read.Subject, Findings: []Finding{}, Failures: read.Failures}
	for i, item := range read.Findings {
		f := item.Finding
		if f.Summary == "" {
			return Report{}, false
		}
		f.ID, f.Severity = cmp.Or(f.ID, fmt.Sprint("F", i+1)), strings.ToLower(f.Severity)
		f.Status = report.Counts.add(cmp.Or(f.Status, item.Verdict))
		report.Findings = append(report.Findings, f)
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(statuses(), a.Status)-slices.Index(statuses(), b.Status), b.severityRank()-a.severityRank())
	})
	return report, true
}

func statuses() []Status { return []Status{Confirmed, Unverified, Refuted} }

func (f Finding) severityRank() int {
	return slices.Index([]string{"low", "medium", "high", "blocker"}, f.Severity)
}

func (c *Counts) add(said Status) Status {
	switch Status(strings.ToLower(string(said))) {
	case Confirmed:
		c.Confirmed++
		return Confirmed
	case Refuted, "false-positive":
		c.Refuted++
		return Refuted
	default:
		c.Unverified++
		return Unverified
	}
}

// AddFailure records a failed call, unless the script has reported it.
func (r *Report) AddFailure(id, reason string) {
	if !slices.ContainsFunc(r.Failures, func(f Failure) bool { return f.ID == id }) {
		r.Failures = append(r.Failures, Failure{ID: id, Reason: reason})
	}
}

// Summary is the report in one line.
func (r Report) Summary() string {
	line := fmt.Sprintf("%d confirmed, %d refuted, %d unverified", r.Counts.Confirmed, r.Counts.Refuted, r.Counts.Unverified)
	if len(r.Failures) > 0 {
		line += "; incomplete, as " + text.Count(len(r.Failures), "call") + " failed"
	}
	return line
}

// Render writes the report as "md", "json" or "sarif".
func (r Report) Render(format string) ([]byte, error) {
	switch strings.ToLower(format) {
	case "md", "markdown":
		return r.Markdown(), nil
	case "json":
		return r.JSON(), nil
	case "sarif":
		return r.SARIF(), nil
	}
	return nil, problem.New(problem.Usage, "%.40q is not a report format%s", format, suggest.Hint(format, []string{"md", "json", "sarif"}))
}

// JSON writes the report for programs.
func (r Report) JSON() []byte { return indented(r) }

func indented[T Report | sarifLog](v T) []byte {
	data, _ := json.MarshalIndent(v, "", "  ") // these types always encode
	return append(data, '\n')
}
