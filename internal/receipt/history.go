package receipt

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"belay/internal/run"
)

// acts lists what people, or policies on their behalf, did to the run.
func acts(r *run.Run, clean cleaner) []Act {
	all := []Act{}
	for _, e := range r.Events {
		if a := act(e.Body); a.Text != "" {
			a.Time, a.Kind, a.By, a.Text = e.Time, e.Kind, clean.String(a.By), clean.String(a.Text)
			all = append(all, a)
		}
	}
	return all
}

// act has no text for an event that is belay's own work.
func act(body run.Body) Act {
	switch b := body.(type) {
	case *run.Created:
		return Act{Digest: b.Digest, Text: "Run created"}
	case *run.Revised:
		return Act{Digest: b.Digest, Text: detailed("Plan revised", append([]string{b.Why}, b.Changes...)...)}
	case *run.Approved:
		return Act{By: b.By, Digest: b.Digest, Text: "Plan approved"}
	case *run.Answered:
		if b.Approve {
			return Act{By: b.By, Text: detailed("Step "+b.Step+" approved", b.Note)}
		}
		return Act{By: b.By, Text: detailed("Step "+b.Step+" rejected", b.Note)}
	case *run.Replied:
		return Act{By: b.By, Text: detailed("Answered a question of "+cmp.Or(b.Step, "the planner"), b.Text)}
	case *run.Submitted:
		return Act{By: b.By, Text: "Edits submitted for step " + b.Step}
	case *run.Retried:
		return Act{By: b.By, Text: detailed("Retried "+cmp.Or(strings.Join(slices.Concat(b.Steps, b.Agents), ", "), "the run"), b.Note)}
	case *run.RolledBack:
		return Act{By: b.By, Text: detailed("Rolled back "+strings.Join(b.Steps, ", "), b.Note)}
	case *run.Requested:
		if b.Now || b.Agent != "" {
			return Act{Text: detailed("Stop requested", b.Agent)}
		}
		return Act{Text: "Pause requested"}
	case *run.Repaired:
		return Act{By: b.By, Text: detailed("Evidence repaired", b.Actions...)}
	case *run.Returned:
		if b.Waived != "" {
			return Act{By: b.Waived, Text: "Went on without " + strings.Join(b.Failed, ", ")}
		}
	case *run.Merged:
		return Act{Text: "Merged into " + b.Branch + ", now at " + string(b.To)}
	case *run.Cancelled:
		return Act{By: b.By, Text: "Run cancelled"}
	}
	return Act{}
}

func detailed(what string, details ...string) string {
	if details = present(details...); len(details) > 0 {
		return what + ": " + strings.Join(details, "; ")
	}
	return what
}

// present drops empty strings.
func present(items ...string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(s string) bool { return s == "" })
}

// timeline lists every turn, run of checks and gate, by when it began.
func timeline(r *run.Run, clean cleaner) []Span {
	spans := []Span{}
	for _, a := range r.Agents {
		for _, t := range a.Turns {
			s := Span{
				Lane: cmp.Or(a.Step, clean.String(a.ID)), Kind: string(a.Role), Start: t.Started, End: t.Ended,
				Outcome: string(t.Outcome), Models: present(t.Model.Name, t.HandedTo), Log: t.Log,
			}
			if t.Outcome == "" {
				s.End = r.Updated
			}
			spans = append(spans, s)
		}
	}
	for _, e := range r.Events {
		switch b := e.Body.(type) {
		case *run.Checked:
			also := b.OnBase
			if b.Proof != nil {
				also = b.Proof.Results
			}
			spans = append(spans, checkSpan(b.Step, e.Time, b.Results, also))
		case *run.Combined:
			if len(b.Results) > 0 {
				spans = append(spans, checkSpan(b.Step, e.Time, b.Results, nil))
			}
		case *run.Gated:
			spans = append(spans, Span{Lane: b.Gate.Step, Kind: "gate", Start: e.Time, End: e.Time})
		case *run.Passed:
			spans = append(spans, Span{Lane: run.FinalID, Kind: "gate", Start: e.Time, End: e.Time})
		}
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	return spans
}

// checkSpan counts back from when the results were journaled. Those in also took time, but do not decide the outcome.
func checkSpan(step string, end time.Time, results, also run.Results) Span {
	s := Span{Lane: step, Kind: "checks", Start: end, End: end, Outcome: "passed"}
	for _, c := range slices.Concat(results, also) {
		if !c.Reused {
			s.Start = s.Start.Add(-time.Duration(c.Millis) * time.Millisecond)
		}
	}
	if results.Failure() != nil {
		s.Outcome = "failed"
	}
	return s
}
