package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/consent"
	"belay/internal/engine"
	"belay/internal/pullrequest"
	"belay/internal/text"
)

func (a *app) pullRequestCommands() []*cobra.Command {
	return []*cobra.Command{a.prCommand(), a.detachedFollowCommand()}
}

func (a *app) prCommand() *cobra.Command {
	var req engine.PublishRequest
	var following followFlags
	cmd := a.progressFlags(&cobra.Command{
		Use:   "pr [RUN]",
		Short: "Push the branch and its receipt, and open or update the pull request",
		Long: `Show what would be pushed, and ask. Then push the newest finalized result on the
run's branch with refs/receipts/COMMIT, and open or update its pull request on
GitHub, GitLab, Gitea or Forgejo. Elsewhere it pushes, and prints the text for one.

With --follow, failed jobs, review comments and conflicts become further gated
runs, which are pushed. Belay never merges a pull request.`,
		Example: `  belay pr
  belay pr --draft
  belay pr --follow --rounds 3 --detach`,
	})
	f := cmd.Flags()
	f.Lookup("json").Usage = "print JSON; with --follow, events as JSON Lines and then the outcome"
	f.BoolVar(&req.Draft, "draft", false, "open it as a draft")
	f.StringVar(&req.Base, "base", "", "the `branch` to merge into (default: the one that the run started from)")
	f.StringVar(&req.Remote, "remote", "", "the `remote` to push to (default: as for git push)")
	following.add(cmd)
	return a.onRun(cmd, func(ctx context.Context, e *engine.Engine, name string) error {
		req.Run = name
		if err := following.vet(cmd); err != nil {
			return err
		}
		switch {
		case following.stop:
			return a.stopFollowing(ctx, e, name)
		case following.follow:
			return a.followPR(ctx, e, following.request(req))
		}
		result, err := e.PublishPR(ctx, req)
		if err != nil {
			return a.withDetails(err)
		}
		return show(a, result, func() string { return publishedWords(result) })
	})
}

// withDetails prints what a question that nobody could be asked was about, and passes the error on.
func (a *app) withDetails(err error) error {
	if unanswered, ok := errors.AsType[*consent.UnansweredError](err); ok {
		for _, detail := range unanswered.Question.Details {
			fmt.Fprintln(a.errOut, "  "+text.Line(detail))
		}
	}
	return err
}

func publishedWords(r pullrequest.Result) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintln(&b, text.Line(fmt.Sprintf(format, args...))) }
	what := r.Commit.Short()
	if r.Receipt {
		what += " and its receipt"
	}
	line("Pushed %s to %s on %s.", what, r.Branch, r.Remote)
	for _, warning := range r.Warnings {
		line("%s", warning)
	}
	switch {
	case r.Published == nil:
		line("Belay does not know this forge, so open the pull request yourself, with this title and text:")
		fmt.Fprintf(&b, "\n%s\n\n%s", r.Title, r.Body)
	case r.Created:
		line("Opened %s", r.URL)
	default:
		line("Updated %s", r.URL)
	}
	return b.String()
}
