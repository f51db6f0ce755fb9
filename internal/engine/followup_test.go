package engine_test

import (
	"strings"
	"testing"

	"belay/internal/engine"
	. "belay/internal/git/gittest"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/pullrequest"
	"belay/internal/run"
	"belay/internal/scripted/play"
)

// Rounds that were approved up front ask nothing, and get no more than the first run had.
func TestApprovedFollowUpsWidenNothing(t *testing.T) {
	const script = `worker Step change
  sh echo one >> a; echo stray > b
worker FAIL: edit b
  sh echo two >> a; echo stray > b
`
	ctx, repo := t.Context(), New(t, "put README")
	standIn := play.StandIn{Play: Must(play.Parse(script, t.TempDir()))}
	e := Must(engine.OpenWith(ctx, repo.Root, func(o *engine.Options) { o.StandIn, o.Settings.Sandbox.Off = standIn, true }))
	defer e.Close()
	e.Yes = true
	first := Must(e.Propose(ctx, proposal.Request{Goal: "Write a", Scope: []string{"a"}, Checks: []string{"test -f a"}, Terms: proposal.Terms{Repairs: new(1), Tokens: 9000}}))
	OK(t, e.Start(ctx, first, engine.Order{}))
	e.Yes = false

	token := "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
	round := pullrequest.Task{Parent: first.ID, ApprovedBy: "a prompt", Budget: first.Contract.Budget, Text: "Fix it", Evidence: "FAIL: edit b\ntoken " + token}
	OK(t, e.RoundWorker().Start(ctx, round))
	second := Must(e.Load(ctx, ""))
	Equal(t, second.Summary().State, run.StateFinalized)
	Equal(t, second.Finalized.By, "a prompt")
	Equal(t, second.Branch+" "+second.Onto, first.Branch+" "+first.Onto)
	limit := first.Contract.Budget
	limit.OpsFixed = true
	Equal(t, second.Contract.Budget, limit)
	Equal(t, second.Steps[0].Network, false)
	Equal(t, strings.Contains(asJSON(second.Events), token), false)
	Equal(t, Sh(t, repo.Root, "git diff --name-only HEAD "+first.Branch+"; git show "+first.Branch+":a"), "a\none\ntwo")

	// A conflict is reported. One in a file that only a person changed is not the worker's to resolve unasked.
	Equal(t, Must(e.Inspect().Conflict(ctx, second)) == nil, true)
	Sh(t, repo.Root, "git switch -q "+first.Branch+"; echo ours > README; git commit -qam Hand; git switch -q -; echo theirs > README; git commit -qam Moved")
	Equal(t, Must(e.Inspect().Conflict(ctx, second)).Reason(), "main has moved, and conflicts with the branch in README")
	round.Parent, round.Text, round.Onto = second.ID, "", Must(repo.Resolve(ctx, "main"))
	err := e.RoundWorker().Start(ctx, round)
	Equal(t, problem.KindOf(err), problem.Paused)
	Equal(t, strings.Contains(err.Error(), "conflicts in README"), true)
}

// A pull request that has unpushed commits of main would lose them in a rebase onto the remote's main.
func TestApprovedRebaseDropsNoCommits(t *testing.T) {
	ctx, repo := t.Context(), New(t, "put README")
	Sh(t, repo.Root, "git switch -qc theirs; git commit -q --allow-empty -m Theirs; git switch -q -; echo mine > README; git commit -qam Unpushed")
	standIn := play.StandIn{Play: Must(play.Parse("worker\n  sh echo one > a\n", t.TempDir()))}
	e := Must(engine.OpenWith(ctx, repo.Root, func(o *engine.Options) { o.StandIn, o.Settings.Sandbox.Off = standIn, true }))
	defer e.Close()
	e.Yes = true
	first := Must(e.Propose(ctx, proposal.Request{Goal: "Write a", Scope: []string{"a"}, Checks: []string{"test -f a"}}))
	OK(t, e.Start(ctx, first, engine.Order{}))

	err := e.RoundWorker().Start(ctx, pullrequest.Task{Parent: first.ID, ApprovedBy: "a prompt", Budget: first.Contract.Budget, Onto: Must(repo.Resolve(ctx, "theirs"))})
	Equal(t, problem.KindOf(err), problem.Paused)
	Equal(t, strings.Contains(err.Error(), "1 commit that its target lacks"), true)
	Equal(t, Sh(t, repo.Root, "git show "+first.Branch+":README"), "mine")
}
