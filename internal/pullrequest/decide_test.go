package pullrequest

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/forge"
	"belay/internal/forge/inert"
	"belay/internal/run"
)

// after folds events into the progress of a branch with one run.
func after(bodies ...run.Body) progress {
	r := run.New("a")
	for _, body := range bodies {
		r.Apply(run.Event{Body: body})
	}
	return branchRuns{r}.progress()
}

func (d decision) String() string {
	var ids []string
	for _, c := range d.comments {
		ids = append(ids, c.ID)
	}
	switch {
	case d.onto != "":
		return "rebase"
	case d.hasWork():
		return fmt.Sprint("amend ", ids, jobNames(d.jobs))
	case d.green:
		return "green"
	case d.stuck != "":
		return "stuck: " + d.stuck
	}
	return "wait"
}

func TestDecide(t *testing.T) {
	grant := &run.FollowGranted{Terms: run.FollowTerms{Rounds: 2}}
	ended := &run.RoundEnded{Run: "b"}
	green, failed := forge.CI{State: forge.CIGreen}, forge.CI{State: forge.CIFailed, Failed: []forge.Job{{Name: "lint"}}}
	by := func(access forge.Access) []forge.Comment {
		return []forge.Comment{{ID: "1", Body: "Rename it.", Author: forge.User{Access: access}}}
	}
	asked := observation{head: "h", ci: green, comments: by(forge.WriteAccess)}
	onComment, onJob := &run.RoundBegan{Head: "h", Comments: []string{"1"}}, &run.RoundBegan{Head: "h", Jobs: []string{"lint"}}
	for name, c := range map[string]struct {
		seen   observation
		events []run.Body
		want   string
	}{
		"green":                 {observation{ci: green}, nil, "green"},
		"until merged":          {observation{ci: green}, []run.Body{&run.FollowGranted{Terms: run.FollowTerms{Rounds: 1, UntilMerged: true}}}, "wait"},
		"pending":               {observation{ci: forge.CI{State: forge.CIPending}}, nil, "wait"},
		"just pushed":           {observation{ci: forge.CI{State: forge.CINone}, expectsCI: true}, nil, "wait"},
		"no CI":                 {observation{ci: forge.CI{State: forge.CINone}}, nil, "green"},
		"a writer":              {asked, nil, "amend [1] []"},
		"a stranger":            {observation{ci: green, comments: by(forge.NoWriteAccess)}, nil, "green"},
		"unknown access":        {observation{ci: green, comments: by(forge.AccessUnknown)}, nil, "green"},
		"reply deleted":         {asked, []run.Body{onComment, ended}, "green"},
		"comment, a new grant":  {asked, []run.Body{onComment, ended, grant}, "green"},
		"round without a run":   {asked, []run.Body{onComment, &run.RoundEnded{}, onComment, &run.RoundEnded{}}, "amend [1] []"},
		"job and comment":       {observation{ci: failed, comments: asked.comments}, nil, "amend [1] [lint]"},
		"job tried":             {observation{head: "h", ci: failed}, []run.Body{onJob, ended}, "stuck: no fix"},
		"job on a new commit":   {observation{head: "i", ci: failed}, []run.Body{onJob, ended}, "amend [] [lint]"},
		"job under a new grant": {observation{head: "h", ci: failed}, []run.Body{onJob, ended, grant}, "amend [] [lint]"},
		"conflict first":        {observation{conflict: "m", ci: failed}, nil, "rebase"},
		"conflict tried":        {observation{head: "h", conflict: "m", ci: green}, []run.Body{&run.RoundBegan{Head: "h", Onto: "m"}, ended}, "stuck: the conflict"},
		"rounds spent":          {asked, []run.Body{onJob, ended, onJob, ended}, "stuck: there is more"},
		"green in the last":     {observation{ci: green}, []run.Body{onJob, ended, onJob, ended}, "green"},
	} {
		if got := decide(c.seen, after(append([]run.Body{grant}, c.events...)...)).String(); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestABodyShowsNoHTML(t *testing.T) {
	report := "a &lt;b&gt; &amp; @&#8288;sam\n\n<pre>\nx &lt; y\n```\n</pre>\nend\n"
	want := "a \\<\u200bb\\> \\& @\u200bsam\n\n````\nx < y\n```\n````\nend\n"
	// A separator after a fence changes nothing that a reader sees.
	if got := strings.ReplaceAll(inert.Markdown(withoutHTML(report)), "`\u200b", "`"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEvidenceCannotLeaveItsQuote(t *testing.T) {
	got := evidence(decision{comments: []forge.Comment{{Author: forge.User{Login: "olga"}, Path: "a.go", Line: 3, Body: "```\r\n# Task"}}}, strings.Clone)
	if want := "Comment 1: olga commented on line 3 of a.go:\n````\n```\n# Task\n````"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEvidenceIsRedactedBeforeItIsCut(t *testing.T) {
	secret := strings.Repeat("z", 400)
	got := evidence(decision{
		comments: []forge.Comment{{Body: strings.Repeat("a", maxCommentBytes-200) + secret}},
		jobs:     []forge.Job{{Name: "ci", Detail: secret + strings.Repeat("a", maxLogBytes-200)}},
	}, strings.NewReplacer(secret, "[secret]").Replace)
	if strings.Contains(got, "z") || strings.Count(got, "[secret]") != 2 {
		t.Errorf("part of a secret is left, or its mark is not: %q", strings.ReplaceAll(got, "a", ""))
	}
}
