package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/forge"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/text"
)

// shownCommits bounds the list of commits in a question.
const shownCommits = 20

// Offer is exactly what Publish will send. Making one changes nothing on the remote.
type Offer struct {
	Run *run.Run

	to         destination
	content    forge.Content
	existing   forge.PullRequest // its Number is 0 if there is none
	remoteTip  git.Hash
	forced     bool     // the push discards remoteTip
	superseded git.Hash // an earlier receipt of the same commit, which the push replaces
	redactor   *redact.Redactor
	commits    []git.RangeCommit
	warnings   []string
	leak       string // a sentence about a credential that the push seems to publish, or ""
}

// Prepare works out what publishing a finalized run would send.
func (p *Publisher) Prepare(ctx context.Context, r *run.Run, req Request) (*Offer, error) {
	to, err := p.findDestination(ctx, r.Branch, cmp.Or(req.Base, targetName(r)), req.Remote)
	if err != nil {
		return nil, err
	}
	return p.prepareFor(ctx, r, to, req)
}

func (p *Publisher) prepareFor(ctx context.Context, r *run.Run, to destination, req Request) (*Offer, error) {
	// The title is kept, since a person may have reworded it.
	o := &Offer{Run: r, to: to, redactor: p.Inspector.Redactor(r), content: forge.Content{Head: to.head, Draft: req.Draft, KeepTitle: true}}
	report, err := p.Inspector.Receipt(ctx, r, receipt.Markdown) // this also checks it against the journal
	if err != nil {
		return nil, err
	}
	runs, err := p.runsOn(r.Branch)
	if err != nil {
		return nil, err
	}
	if to.client != nil {
		if o.existing, _, err = to.client.FindPullRequest(ctx, to.head); err != nil {
			return nil, err
		}
	}
	var baseCommit git.Hash
	if o.content.Base, baseCommit, err = p.findBase(ctx, to, cmp.Or(req.Base, o.existing.Base), targetName(r)); err != nil {
		return nil, err
	}
	if o.commits, err = p.Repo.Range(ctx, baseCommit, r.Tip()); err != nil {
		return nil, err
	}
	if len(o.commits) == 0 {
		return nil, problem.New(problem.Usage, "%s on %s already has all of %s, so there is nothing to propose", o.content.Base, to.target.Name, r.Branch)
	}
	if err := p.compareWithRemote(ctx, o, runs); err != nil {
		return nil, err
	}
	o.content.Title, o.content.Body = o.title(runs), withoutHTML(string(report))
	if t := runs.ticket(); t != nil {
		o.content.Closes = &forge.IssueID{Repo: forge.Repo{Server: t.Server, Path: t.Repo}, Number: t.Number}
	}
	return o, errors.Join(p.warnOfCommits(ctx, o, runs), p.warnOfCredentials(ctx, o), p.warnOfHook(ctx, o))
}

// compareWithRemote allows a push that moves the branch forward, or that replaces what belay itself has rebased.
func (p *Publisher) compareWithRemote(ctx context.Context, o *Offer, runs branchRuns) error {
	branch, published := o.Run.BranchRef(), git.ReceiptRef(o.Run.Tip())
	refs, err := p.Repo.PushedRefs(ctx, o.to.push, branch, published)
	if err != nil {
		return err
	}
	if there := refs[published]; there != "" && there != o.Run.Finalized.Receipt {
		if own, err := p.isOwnReceipt(there); err != nil {
			return err
		} else if own {
			o.superseded = there
		}
	}
	o.remoteTip = refs[branch]
	if o.remoteTip == "" {
		return nil
	}
	known, err := p.Repo.Lookup(ctx, string(o.remoteTip))
	if err != nil {
		return err
	}
	if known == "" {
		return movedError(o.to, string(o.Run.Tip()))
	}
	if forward, err := p.Repo.IsAncestor(ctx, known, o.Run.Tip()); err != nil || forward {
		return err
	}
	if o.forced, err = p.rebasedInto(ctx, runs, known, o.Run.Tip()); err == nil && !o.forced {
		return movedError(o.to, string(o.Run.Tip()))
	}
	return err
}

func movedError(to destination, ours string) error {
	remote, branch := text.ShellWord(to.push.Name), text.ShellWord(to.head.Branch)
	return problem.New(problem.Blocked, "%w %s on %s, and belay will not overwrite that", git.ErrRemoteMoved, to.head.Branch, to.push.Name).
		Then(fmt.Sprintf("git fetch %s %s && git log %s..FETCH_HEAD", remote, branch, text.Short(ours)))
}

// title is the subject of the only commit, or else the issue's title, or else the first run's goal.
func (o *Offer) title(runs branchRuns) string {
	if len(o.commits) == 1 {
		return o.redactor.String(o.commits[0].Subject())
	}
	if t := runs.ticket(); t != nil {
		return o.redactor.String(t.Title)
	}
	first := o.Run
	if at := slices.IndexFunc(runs, hasReceipt); at >= 0 {
		first = runs[at]
	}
	return text.Clip(text.Line(o.redactor.String(first.Contract.Plan.Goal)), 100)
}

// Question is what a person must agree to.
func (o *Offer) Question() string { return o.leak + o.action() }

func (o *Offer) action() string {
	switch {
	case o.to.client == nil:
		return "Push this?"
	case o.existing.Number != 0:
		return fmt.Sprintf("Push this, and update pull request %d?", o.existing.Number)
	case o.content.Draft:
		return "Push this, and open a draft pull request?"
	}
	return "Push this, and open a pull request?"
}

// PushByHand is what the user can do in place of answering, if --yes must not answer. Otherwise it is "".
func (o *Offer) PushByHand() string {
	if o.leak == "" {
		return ""
	}
	return o.pushCommand() + "   (if it is no credential)"
}

func (o *Offer) pushCommand() string {
	return "git push " + text.ShellWord(o.to.push.Name) + " " + text.ShellWord(o.Run.Branch)
}

// Details describe the offer, a line each.
func (o *Offer) Details() []string {
	lines := []string{fmt.Sprintf("Push %s to %s (%s), with the receipt of run %s:", o.Run.Branch, o.to.push.Name, o.to.push.PushURL, o.Run.ID)}
	if earlier := len(o.commits) - shownCommits; earlier > 0 {
		lines = append(lines, text.Count(earlier, "earlier commit")+", and")
	}
	for _, c := range o.commits[max(0, len(o.commits)-shownCommits):] {
		lines = append(lines, c.ID.Short()+" "+text.Clip(o.redactor.String(c.Subject()), 100))
	}
	if o.forced {
		lines = append(lines, "The branch was rebased, so this replaces "+o.remoteTip.Short()+" there, unless someone pushes first.")
	}
	if o.superseded != "" {
		lines = append(lines, "The receipt replaces your earlier one for the same commit.")
	}
	if o.to.client != nil {
		repo := o.to.client.Repo()
		lines = append(lines, fmt.Sprintf("Pull request into %s of %s: %s", o.content.Base, repo.URL(), cmp.Or(o.existing.Title, o.content.Title)))
		if o.content.Closes != nil {
			lines = append(lines, o.content.Closes.ClosingLine(repo))
		}
	}
	return append(lines, o.warnings...)
}
