package e2e

import (
	"regexp"
	"slices"
	"strings"

	"belay/internal/scripted"
	"belay/internal/scripted/play"
)

// requestsOf lists what a role has asked the model so far.
func requestsOf(ts *script, role string) (requests []scripted.Request) {
	if roles := []string{"planner", "worker", "reviewer", "agent", "any"}; !slices.Contains(roles, role) {
		ts.Fatalf("there is no role %q; there are %s", role, strings.Join(roles, ", "))
	}
	for _, r := range worldOf(ts).server.Requests() {
		if role == "any" || play.Role(r.Instructions) == role {
			requests = append(requests, r)
		}
	}
	return requests
}

func matchRequests(ts *script, neg bool, args []string, promptsOnly bool) {
	want := -1
	if count, ok := strings.CutPrefix(args[0], "-count="); ok && !neg {
		want, args = number(ts, count), args[1:]
	}
	if len(args) != 2 {
		ts.Fatalf("usage: ROLE REGEXP, after either ! or -count=N")
	}
	pattern, got := regexp.MustCompile("(?s)"+args[1]), 0
	var seen []string
	for _, r := range requestsOf(ts, args[0]) {
		if promptsOnly && r.Step > 0 {
			continue
		}
		seen = append(seen, r.Prompt)
		if promptsOnly && pattern.MatchString(r.Prompt) || !promptsOnly && pattern.Match(r.Body) {
			got++
		}
	}
	if want >= 0 && got != want || want < 0 && (got > 0) == neg {
		ts.Fatalf("%d requests match; their prompts were:\n%.20000s", got, strings.Join(seen, "\n----\n"))
	}
}

func threads(ts *script, _ bool, args []string) {
	ids := map[string]bool{}
	for _, r := range requestsOf(ts, args[0]) {
		ids[r.Thread] = true
	}
	if len(ids) != number(ts, args[1]) {
		ts.Fatalf("there were %d threads", len(ids))
	}
}

// models matches the models that a role's requests went to, in order and without repeats.
func models(ts *script, _ bool, args []string) {
	var used []string
	for _, r := range requestsOf(ts, args[0]) {
		used = append(used, r.Model+":"+r.Effort)
	}
	if got := strings.Join(slices.Compact(used), " "); !regexp.MustCompile("^(?:" + args[1] + ")$").MatchString(got) {
		ts.Fatalf("the models were: %s", got)
	}
}
