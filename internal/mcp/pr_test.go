//go:build linux

package mcp_test

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/forge/giteatest"
)

func TestOnlyTheUserPushes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fixes)
	w.sh(`git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -q origin main
belay run Greet --scope src --check true --yes; belay policy set full-authority --yes`)
	s := w.latest()
	refuses := func(string) *sdk.ElicitResult { return answer(`{"action":"accept","content":{"approve":false}}`) }
	has(t, w.connect(w.repo, inCall, nil).fails("belay_pr", `{"draft":true}`), `"user_must_type":"belay pr `+s.ID+` --draft"`)
	has(t, w.connect(w.repo, inCall, refuses).fails("belay_pr", `{}`), "you did not agree")
	equal(t, w.sh(`git ls-remote origin "$1"`, s.Branch), "")

	c := w.connect(w.repo, roundTrip, agrees)
	has(t, c.fails("belay_pr", `{"rounds":2}`), "rounds needs follow")
	has(t, c.text("belay_pr", `{}`), `"commit":"`+string(s.Tip), `"title":"`)
	has(t, c.lastAsked(), "Push "+s.Branch+" to origin")
	has(t, w.sh("git ls-remote origin"), string(s.Tip)+"\trefs/heads/"+s.Branch, "refs/receipts/"+string(s.Tip))
}

func TestAPullRequestIsFollowedInTheBackground(t *testing.T) {
	t.Parallel()
	w, owner := newWorld(t, fixes), giteatest.Start(t).NewUser(t, "olga")
	w.env = append(w.env, owner.Env()...)
	w.sh(`git remote add origin "$1"; git pull -q --rebase origin main; git push -qu origin main
belay run Greet --scope src --check true --yes`, owner.CloneURL(owner.NewRepo(t, "app")))
	t.Cleanup(func() { w.sh("belay pr --stop") })
	c := w.connect(w.repo, inCall, agrees)
	has(t, c.text("belay_pr", `{"follow":true,"rounds":2}`), `"following":`, `"number":1`, `"log":`)
	has(t, c.lastAsked(), "and follow it?", "2 rounds")
	has(t, c.text("belay_pr", `{"stop":true}`), `"stopped":`) // With no jobs to wait for, it may have ended by itself.
}
