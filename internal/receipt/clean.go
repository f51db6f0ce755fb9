package receipt

import (
	"encoding/json"
	"strings"

	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/redact"
	"belay/internal/run"
)

// cleaner copies a run's values with their free text redacted. It goes field by
// field because ids and digests must stay exact, even where a short secret occurs in one.
type cleaner struct{ *redact.Redactor }

func (c cleaner) all(items []string) []string { return mapped(items, c.String) }

// json redacts each string of a document as it reads, since escapes would hide a secret's edges.
func (c cleaner) json(document json.RawMessage) string {
	var out strings.Builder
	for rest := string(document); ; {
		start := strings.IndexByte(rest, '"')
		decoder := json.NewDecoder(strings.NewReader(rest[max(start, 0):]))
		var value string
		if start < 0 || decoder.Decode(&value) != nil {
			// This pass finds what only its key shows to be a credential.
			return c.String(out.String() + rest)
		}
		literal, _ := encode(c.String(value)) // a string always encodes
		out.WriteString(rest[:start])
		out.Write(literal)
		rest = rest[start+int(decoder.InputOffset()):]
	}
}

func (c cleaner) sandbox(s config.Sandbox) config.Sandbox {
	s.Writable, s.Readable, s.Deny = c.all(s.Writable), c.all(s.Readable), c.all(s.Deny)
	return s
}

func (c cleaner) step(s plan.Step) plan.Step {
	s.Goal, s.Scope, s.Forbid, s.Done = c.String(s.Goal), c.all(s.Scope), c.all(s.Forbid), c.all(s.Done)
	s.Checks = mapped(s.Checks, c.check)
	return s
}

func (c cleaner) check(k plan.Check) plan.Check {
	k.Run = c.String(k.Run)
	return k
}

func (c cleaner) aside(a run.Aside) run.Aside {
	a.Path, a.Why = c.String(a.Path), c.String(a.Why)
	return a
}

func (c cleaner) file(f run.File) run.File {
	f.Path = c.String(f.Path)
	return f
}

func (c cleaner) result(r run.CheckResult) run.CheckResult {
	r.Command, r.Modified, r.Tail = c.String(r.Command), c.all(r.Modified), c.String(r.Tail)
	return r
}

func (c cleaner) verdict(v run.Verdict) run.Verdict {
	v.Summary = c.String(v.Summary)
	v.Criteria = mapped(v.Criteria, func(k run.Criterion) run.Criterion {
		k.Text, k.Evidence = c.String(k.Text), c.String(k.Evidence)
		return k
	})
	v.Findings = mapped(v.Findings, func(f run.Finding) run.Finding {
		f.Path, f.Message = c.String(f.Path), c.String(f.Message)
		return f
	})
	return v
}

func (c cleaner) attempt(a run.Attempt) Attempt {
	out := Attempt{
		Base: a.Base, Tree: a.Tree, Files: mapped(a.Files, c.file), Summary: c.String(a.Summary),
		Reused: a.Reused, Failure: c.String(a.FailureReason()),
	}
	if a.Checked != nil {
		out.Checks = mapped(a.Checked.Results, c.result)
		if proof := a.Checked.Proof; proof != nil {
			out.Proof = &run.Proof{Tests: c.all(proof.Tests), Results: mapped(proof.Results, c.result)}
		}
	}
	if a.Reviewed != nil {
		out.Verdict, out.Holds = new(c.verdict(a.Reviewed.Verdict)), c.all(a.Reviewed.Holds)
	}
	if a.Answered != nil {
		out.Answer = new(*a.Answered)
		out.Answer.Note, out.Answer.By = c.String(a.Answered.Note), c.String(a.Answered.By)
	}
	if a.Combined != nil {
		out.Combined = new(*a.Combined)
		out.Combined.Conflicts, out.Combined.Results = c.all(a.Combined.Conflicts), mapped(a.Combined.Results, c.result)
	}
	return out
}
