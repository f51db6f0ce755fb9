package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/git"
	"belay/internal/secrets"
	"belay/internal/text"
)

// warnOfCommits points out what the push publishes, or leaves out, that the user may not expect.
func (p *Publisher) warnOfCommits(ctx context.Context, o *Offer, runs branchRuns) error {
	position := func(commit string) int {
		return slices.IndexFunc(o.commits, func(c git.RangeCommit) bool { return c.ID == git.Hash(commit) })
	}
	if at := position(string(o.Run.Contract.Base)); at >= 0 && o.content.Base != "" {
		o.warnings = append(o.warnings, fmt.Sprintf("The work started from %s that %s on %s lacks, and that the receipt does not cover.",
			text.Count(at+1, "commit"), o.content.Base, o.to.target.Name))
	}
	for _, r := range runs {
		if c := r.Contract; len(c.Dirty) > 0 && position(string(c.Base)) >= 0 {
			o.warnings = append(o.warnings, "The push includes your uncommitted files: "+text.List(c.Dirty, 5)+".")
		}
	}
	local, err := p.Repo.Lookup(ctx, o.Run.BranchRef())
	if local != "" && local != o.Run.Tip() {
		o.warnings = append(o.warnings, fmt.Sprintf("Your %s is at %s, which has no receipt. Only %s is pushed.", o.Run.Branch, local.Short(), o.Run.Tip().Short()))
	}
	return err
}

// warnOfCredentials searches the commits that the remote lacks. Some may lie beneath the run's base, where no gate has looked.
func (p *Publisher) warnOfCredentials(ctx context.Context, o *Offer) error {
	unsent := o.commits
	if o.remoteTip != "" && !o.forced {
		since, err := p.Repo.Range(ctx, o.remoteTip, o.Run.Tip())
		if err != nil {
			return err
		}
		if len(since) < len(unsent) { // It has more after a merge of the target.
			unsent = since
		}
	}
	found, err := secrets.InCommits(ctx, p.Repo, o.redactor, unsent)
	if len(found) > 0 {
		o.leak = "The push seems to publish a credential, in " + text.List(found, 5) + ". "
	}
	if errors.Is(err, secrets.ErrTooLarge) {
		o.warnings, err = append(o.warnings, "One of the commits is too large to search for credentials."), nil
	}
	return err
}

// warnOfHook says that a pre-push hook is skipped. It would run outside the sandbox, and may run what an agent wrote.
func (p *Publisher) warnOfHook(ctx context.Context, o *Offer) error {
	settings, err := p.Repo.CommitSettings(ctx)
	if err != nil {
		return err
	}
	hook, err := os.Stat(filepath.Join(settings.HooksDir, "pre-push"))
	if err == nil && hook.Mode()&0o111 != 0 || len(settings.NamedHooks["pre-push"]) > 0 {
		o.warnings = append(o.warnings, "Your pre-push hook does not run. To have it run, first: "+o.pushCommand())
	}
	return nil
}
