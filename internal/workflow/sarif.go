package workflow

import (
	"net/url"
	"strings"

	"belay/internal/text"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
	Properties  Counts            `json:"properties"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifInvocation struct {
	Successful    bool        `json:"executionSuccessful"`
	Notifications []sarifNote `json:"toolExecutionNotifications,omitempty"`
}

type sarifNote struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	RuleID string `json:"ruleId"`
	Kind   string `json:"kind"`
	sarifNote
	Locations    []sarifLocation   `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

type sarifText struct {
	Text string `json:"text"`
}

// SARIF writes the report for code scanners, in version 2.1.0. Refuted
// findings are only counted, as many viewers show every result as an alert.
func (r Report) SARIF() []byte {
	run := sarifRun{Results: []sarifResult{}, Properties: r.Counts}
	rule := func(s Status) string { return text.Slug(r.Workflow, 64) + "/" + string(s) }
	run.Tool.Driver.Name = "belay"
	run.Tool.Driver.Rules = []sarifRule{
		{rule(Confirmed), sarifText{"A finding that was confirmed"}},
		{rule(Unverified), sarifText{"A finding that was neither confirmed nor refuted"}},
	}
	invocation := sarifInvocation{Successful: len(r.Failures) == 0}
	for _, f := range r.Failures {
		invocation.Notifications = append(invocation.Notifications, sarifNote{"error", literal(f.ID + " failed: " + f.Reason)})
	}
	run.Invocations = []sarifInvocation{invocation}
	for _, f := range r.Findings {
		if f.Status != Refuted {
			run.Results = append(run.Results, f.sarif(rule(f.Status)))
		}
	}
	return indented(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func (f Finding) sarif(rule string) sarifResult {
	result := sarifResult{RuleID: rule, Kind: "fail", Fingerprints: map[string]string{"belayFinding/v1": f.ID}}
	result.Level = []string{"warning", "note", "warning", "error", "error"}[f.severityRank()+1]
	message := strings.TrimSpace(f.Summary + "\n\n" + f.body())
	if f.Status == Unverified {
		result.Kind, result.Level, message = "review", "none", "Unverified: "+message
	}
	result.Message = literal(message)
	// Code scanners refuse a result without a location, so one that names no file of the repository is put at its root.
	var at sarifLocation
	at.Physical.Artifact.URI = "."
	if insideRoot(f.File) {
		at.Physical.Artifact.URI = (&url.URL{Path: f.File}).String()
		at.Physical.Region.StartLine = max(f.Line, 0)
	}
	result.Locations = []sarifLocation{at}
	return result
}

// literal escapes what SARIF would read as a link or a placeholder.
func literal(s string) sarifText {
	return sarifText{strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(text.Block(s))}
}
