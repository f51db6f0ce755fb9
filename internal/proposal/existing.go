package proposal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"belay/internal/git"
	"belay/internal/pattern"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/secrets"
	"belay/internal/testreport"
	"belay/internal/text"
)

// The limits of the existing work that one run takes over.
const (
	maxCommits     = 1000
	maxListedFiles = 200 // in a scope that is made from the changed files
)

// listCommits names the commits that a follow-up takes over.
func (p *Proposer) listCommits(ctx context.Context, f *run.FollowUp) error {
	commits, err := p.Repo.Range(ctx, f.From, f.Tip)
	if err != nil {
		return err
	}
	if len(commits) > maxCommits {
		return problem.New(problem.Usage, "the branch has %d commits since %s, and one run covers at most 1,000; is that the right base?",
			len(commits), f.From.Short()).Then("belay gate --base REV")
	}
	redactor := p.Secrets.Redactor(f.From, nil)
	f.Commits = make([]run.ExistingCommit, len(commits))
	for i, c := range commits {
		f.Commits[i] = run.ExistingCommit{ID: c.ID, Subject: text.Clip(text.Line(redactor.String(c.Subject())), 200)}
	}
	return nil
}

// examine finds what the reviewer and a person must be told about a contract's existing
// commits, which no scope has filtered. It gives the paths that they change.
func (p *Proposer) examine(ctx context.Context, c *run.Contract) (changed []string, err error) {
	f := c.FollowUp
	changes, err := p.Repo.Changes(ctx, c.Base, f.StartTree)
	if err != nil {
		return nil, err
	}
	base, err := p.Commits.Get(ctx, c.Base)
	if err != nil {
		return nil, err
	}
	rules := plan.NewScopeIn(base.Files, c.Plan.Steps[0], slices.Concat(c.Plan.AllChecks(), c.Commits.Commands()), c.Protected)
	var links []string
	for _, change := range changes {
		changed = append(changed, change.Path)
		if rules.IsProtected(change.Path) {
			f.Protected = append(f.Protected, change.Path)
		}
		if change.Symlink() {
			links = append(links, change.Path)
		}
	}
	if len(f.Protected) > 0 {
		f.Criteria = append(f.Criteria, "The changes to protected files ("+text.List(f.Protected, 200)+
			") are justified by the goal: none weakens a check, the rules for a change or the instructions for agents.")
	}
	if len(links) > 0 {
		f.Criteria = append(f.Criteria, "The symbolic links ("+text.List(links, 50)+") lead to nothing outside the repository.")
	}
	if err := p.examineTests(ctx, c); err != nil {
		return nil, err
	}
	return changed, p.searchHistory(ctx, c)
}

// examineTests has the reviewer judge the suppressions and removed tests of the existing commits, as it would a worker's.
func (p *Proposer) examineTests(ctx context.Context, c *run.Contract) error {
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(p.Repo.Diff(ctx, git.DiffRequest{From: c.Base, To: c.FollowUp.StartTree}, w)) }()
	change, err := testreport.ReadDiff(r)
	if err != nil {
		return fmt.Errorf("cannot read the branch's change: %w", err)
	}
	redactor := p.Secrets.Redactor(c.Base, c.Copy)
	for _, criterion := range change.Criteria() {
		c.FollowUp.Criteria = append(c.FollowUp.Criteria, text.Line(redactor.String(criterion)))
	}
	return nil
}

// searchHistory looks for a credential that one commit adds, since a later one may hide it from the review.
func (p *Proposer) searchHistory(ctx context.Context, c *run.Contract) error {
	f := c.FollowUp
	commits, err := p.Repo.Range(ctx, f.From, f.Tip)
	if err != nil {
		return err
	}
	found, err := secrets.InCommits(ctx, p.Repo, p.Secrets.Redactor(c.Base, c.Copy), commits)
	if len(found) > 0 {
		f.Holds = append(f.Holds, "one of its commits seems to add a credential ("+text.List(found, 5)+")")
	}
	if errors.Is(err, secrets.ErrTooLarge) {
		f.Holds = append(f.Holds, "one of its commits is too large to search for credentials")
		return nil
	}
	return err
}

// scopeOf lets a worker change the files that existing work changes, but for the protected ones.
func scopeOf(changed, protected []string) []string {
	scope := exactPaths(slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return slices.Contains(protected, path) }))
	if len(scope) == 0 {
		scope = exactPaths(protected) // A step needs a scope, and the plan shows this one.
	}
	if len(scope) == 0 || len(scope) > maxListedFiles {
		return []string{"."}
	}
	return scope
}

// exactPaths makes a pattern of each path that can be written as one.
func exactPaths(paths []string) (patterns []string) {
	for _, path := range paths {
		if p, err := pattern.Clean(pattern.Escape(path)); err == nil && pattern.Names(p, path) {
			patterns = append(patterns, p)
		}
	}
	return patterns
}
