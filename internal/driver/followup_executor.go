package driver

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/attempt"
	"belay/internal/commitinfo"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/text"
)

// followUpExecutor gives two views of the step that covers existing commits. Its worker starts
// on top of those commits, so the scope bounds only what it adds. The journal, the checks and
// the reviewer get the whole change from the run's base.
type followUpExecutor struct {
	next     attempt.Executor
	repo     *git.Repo
	base     git.Hash
	followUp *run.FollowUp
}

// Finish implements attempt.Executor.
func (x *followUpExecutor) Finish(step string, how attempt.Standing) error {
	return x.next.Finish(step, how)
}

// Execute implements attempt.Executor.
func (x *followUpExecutor) Execute(ctx context.Context, req attempt.Request, report attempt.Reporter) (attempt.Result, error) {
	f := x.followUp
	if f.NoWorker && (req.Work != nil || req.Assign != nil) {
		return attempt.Result{}, problem.New(problem.Blocked, "this run only judges existing work, and has no worker").Then(f.FixCommand)
	}
	if !f.Covers(req.Step) {
		return x.next.Execute(ctx, req, report)
	}
	switch {
	case req.Work != nil:
		x.startOnTop(&req.Work.Change)
	case req.Assign != nil:
		x.startOnTop(req.Assign)
	case req.Collect != nil:
		x.startOnTop(&req.Collect.Change)
	case req.Retake != nil:
		for i := range req.Retake.Attempts {
			req.Retake.Attempts[i].Base = f.Start
		}
	case req.Review != nil:
		req.Review.Case.Suffix = strings.TrimSpace(prompt.FollowUp(f, run.Reviewer) + "\n\n" + req.Review.Case.Suffix)
	}
	result, err := x.next.Execute(ctx, req, report)
	// An amendment that adds nothing stays empty, and so fails as any empty attempt does.
	if err != nil || result.Snapshot == nil || f.Kind == run.Amending && len(result.Snapshot.Files) == 0 {
		return result, err
	}
	result.Snapshot, err = wholeBranch(ctx, x.repo, x.base, f, *result.Snapshot)
	return result, err
}

// startOnTop has a worker begin from the existing commits.
func (x *followUpExecutor) startOnTop(c *attempt.Change) {
	c.Tip = x.followUp.Start
	if c.Task.Last != nil {
		last := *c.Task.Last
		last.Base = c.Tip
		c.Task.Last = &last
	}
	// A repair of the existing commits is that worker's first turn.
	c.Task.Intro = c.Task.Intro || !c.Begun
	if c.Task.Intro || x.followUp.Evidence != "" || len(x.followUp.Conflicts) > 0 {
		told := prompt.FollowUp(x.followUp, run.Worker) + "\n"
		if x.followUp.Evidence != "" {
			told += prompt.AnswerComments
		}
		c.Task.Suffix = strings.TrimSpace(told + "\n" + c.Task.Suffix)
	}
}

// wholeBranch turns a snapshot that was taken on top of the existing commits into one of the whole change from base.
func wholeBranch(ctx context.Context, repo *git.Repo, base git.Hash, f *run.FollowUp, s run.Snapshot) (_ *run.Snapshot, err error) {
	added := slices.DeleteFunc(slices.Clone(s.Criteria), func(criterion string) bool { return slices.Contains(f.Criteria, criterion) })
	s.Base, s.Criteria, s.Holds = base, slices.Concat(f.Criteria, added), slices.Concat(f.Holds, s.Holds)
	if _, s.Files, err = commitinfo.Compare(ctx, repo, base, s.Tree); err != nil {
		return nil, fmt.Errorf("cannot compare the branch with its base: %w", err)
	}
	if s.Media, err = attempt.MediaFiles(ctx, repo, s); err != nil {
		return nil, err
	}
	names := make([]string, len(f.Conflicts))
	for i, path := range f.Conflicts {
		names[i] = string(s.Tree) + ":" + path
	}
	contents, err := repo.ReadObjects(ctx, names...)
	if err != nil {
		return nil, fmt.Errorf("cannot read the files that had conflicts: %w", err)
	}
	var marked []string
	for i, content := range contents {
		if hasConflictMarker(content) {
			marked = append(marked, f.Conflicts[i])
		}
	}
	if len(marked) > 0 {
		s.Holds = append(s.Holds, "conflict markers are left ("+text.List(marked, 5)+")")
	}
	return &s, nil
}

func hasConflictMarker(content []byte) bool {
	for line := range bytes.Lines(content) {
		if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
			return true
		}
	}
	return false
}
