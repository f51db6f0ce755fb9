package receipt

import (
	"cmp"
	"slices"
	"strings"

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
		return Act{Digest: b.Digest, Text: withDetails("Plan revised", append([]string{b.Why}, b.Changes...)...)}
	case *run.Approved:
		return Act{By: b.By, Digest: b.Digest, Text: "Plan approved"}
	case *run.Answered:
		if b.Approve {
			return Act{By: b.By, Text: withDetails("Step "+b.Step+" approved", b.Note)}
		}
		return Act{By: b.By, Text: withDetails("Step "+b.Step+" rejected", b.Note)}
	case *run.Replied:
		return Act{By: b.By, Text: withDetails("Answered a question of "+cmp.Or(b.Step, "the planner"), b.Text)}
	case *run.Submitted:
		return Act{By: b.By, Text: "Edits submitted for step " + b.Step}
	case *run.Retried:
		return Act{By: b.By, Text: withDetails("Retried "+cmp.Or(strings.Join(slices.Concat(b.Steps, b.Agents), ", "), "the run"), b.Note)}
	case *run.RolledBack:
		return Act{By: b.By, Text: withDetails("Rolled back "+strings.Join(b.Steps, ", "), b.Note)}
	case *run.Requested:
		if b.Now || b.Agent != "" {
			return Act{Text: withDetails("Stop requested", b.Agent)}
		}
		return Act{Text: "Pause requested"}
	case *run.Repaired:
		return Act{By: b.By, Text: withDetails("Evidence repaired", b.Actions...)}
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

func withDetails(what string, details ...string) string {
	if details = nonEmpty(details...); len(details) > 0 {
		return what + ": " + strings.Join(details, "; ")
	}
	return what
}

// nonEmpty drops empty strings.
func nonEmpty(items ...string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(s string) bool { return s == "" })
}
