package attempt

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/cleanroom"
	"belay/internal/commitmsg"
	"belay/internal/forge/inert"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
)

// messageSample is how many of the base's messages are tried on a commit-msg hook, to see whether it can pass at all.
const messageSample = 3

// editing is a snapshot on its way through the formatters and hooks.
type editing struct {
	session  *session
	snapshot *run.Snapshot
	draft    draft
	scope    plan.Scope
	tree     git.Hash
}

// formatAndRunHooks runs the format commands and then the hooks on a tree, up to the first that refuses it.
// It gives the tree with their edits, and those edits. What else they found goes into the snapshot.
func (s *session) formatAndRunHooks(ctx context.Context, snapshot *run.Snapshot, d draft, scope plan.Scope, tree git.Hash) (git.Hash, []git.Change, error) {
	terms := s.terms.Commits
	if len(terms.Format)+len(terms.Hooks) == 0 {
		return tree, nil, nil
	}
	if changes, err := s.repo.Changes(ctx, d.base, tree); err != nil || len(changes) == 0 {
		return tree, nil, err
	}
	e := &editing{session: s, snapshot: snapshot, draft: d, scope: scope, tree: tree}
	for _, command := range terms.Format {
		if err := e.run(ctx, cleanroom.Edit{Name: command, Command: command}, nil); err != nil {
			return "", nil, err
		}
	}
	for _, hook := range terms.Hooks {
		if err := e.runHook(ctx, hook); err != nil {
			return "", nil, err
		}
	}
	edits, err := s.repo.Changes(ctx, tree, e.tree)
	for _, c := range edits {
		snapshot.Formatted = append(snapshot.Formatted, c.Path)
	}
	return e.tree, edits, err
}

func (e *editing) runHook(ctx context.Context, hook run.Hook) error {
	repo := e.session.repo
	edit := cleanroom.Edit{Name: "the " + hook.Name + " hook", Command: hook.Command()}
	if err := e.addUntracked(ctx, hook, &edit); err != nil {
		return err
	}
	if hook.Name == run.CommitMsg {
		changes, err := repo.Changes(ctx, e.draft.base, e.tree)
		if err != nil {
			return err
		}
		commit := e.commit()
		for _, c := range changes {
			commit.Paths = append(commit.Paths, c.Path)
		}
		// As in git, each hook gets the message as the one before left it.
		edit.Command, edit.Message = edit.Command+" "+cleanroom.MessageFile, cmp.Or(e.snapshot.Message, commit.Message())
	}
	return e.run(ctx, edit, &hook)
}

// addUntracked gives an edit those files of the user's hooks that no commit has.
func (e *editing) addUntracked(ctx context.Context, hook run.Hook, edit *cleanroom.Edit) error {
	repo := e.session.repo
	base, err := e.session.shared.env.Files(ctx, e.draft.base)
	if err != nil {
		return err
	}
	if hook.File != "" {
		// Before version 9, each of Husky's hooks sources _/husky.sh. Setup need not make it, as many projects skip that in CI.
		edit.HooksDir = path.Join(path.Dir(hook.File), "_")
		edit.Hooks, err = git.ReadHooks(filepath.Join(repo.Root, edit.HooksDir))
		maps.DeleteFunc(edit.Hooks, func(name string, _ []byte) bool { return base.Has(path.Join(edit.HooksDir, name)) })
		return err
	}
	name, isFile := strings.CutPrefix(edit.Command, cleanroom.OwnHooks+"/")
	if !isFile {
		return nil
	}
	settings, err := repo.CommitSettings(ctx)
	if err != nil {
		return err
	}
	// A hook that is installed in the checkout, as in node_modules, finds its program by its own path.
	dir, inCheckout := strings.CutPrefix(filepath.ToSlash(settings.HooksDir), filepath.ToSlash(repo.Root)+"/")
	if inCheckout && !strings.HasPrefix(dir, ".git/") && !base.Has(dir) {
		edit.HooksDir, edit.Command = dir, text.ShellWord("./"+dir+"/"+name)
	}
	edit.Hooks, err = git.ReadHooks(settings.HooksDir)
	return err
}

func (e *editing) commit() commitmsg.Commit {
	s := e.session
	commit := commitmsg.Of(run.IDOfRef(e.draft.ref), e.draft.step, s.shared.redactor)
	commit.Conventional, commit.Signoff = s.terms.Commits.Conventional, s.terms.Commits.Signoff
	commit.Title, commit.Summary, commit.Checkout = e.draft.report.Title, e.draft.summary, s.repo.Root
	return commit
}

// run runs one format command, or a hook. One that fails after editing files, as fixers do, is run once more.
func (e *editing) run(ctx context.Context, edit cleanroom.Edit, hook *run.Hook) error {
	if e.snapshot.Refusal != nil {
		return nil
	}
	edit.Who, edit.Base, edit.Network = e.session.step, e.draft.base, e.draft.step.Network
	edited, err := e.runOn(ctx, e.tree, edit, hook)
	if err == nil && !edited.Result.Passed && edited.Tree != e.tree {
		edited, err = e.runOn(ctx, edited.Tree, edit, hook)
	}
	if err != nil {
		return err
	}
	if edited.Result.Passed {
		e.tree = edited.Tree
		if strings.TrimSpace(edited.Message) != "" {
			e.snapshot.Message = inert.CommitMessage(e.session.shared.redactor.String(edited.Message))
		}
		return nil
	}
	failure := edited.Result
	if failure.Obstacle == nil {
		if works, err := e.passesOnBase(ctx, edit); err != nil {
			return err
		} else if works {
			if edit.Message != "" {
				failure.Tail += "\nThe message that it refused is made from the title and the summary:\n" + edit.Message
			}
			e.snapshot.Refusal = &failure
			return nil
		}
	}
	note := failure.Fault()
	if failure.Obstacle == nil {
		note += ", and cannot pass without the change either"
	}
	if cause := causeIn(failure.Tail); cause != "" {
		note += ": " + text.Clip(text.Line(cause), 200)
	}
	e.snapshot.Skipped = append(e.snapshot.Skipped, note)
	return nil
}

// causeIn picks the first line that names an error, or else the last line. Hook managers end with a line of their own.
func causeIn(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for _, line := range lines {
		lower := strings.ToLower(line)
		if slices.ContainsFunc([]string{"error:", "not found", "no such file", "cannot open"}, func(sign string) bool { return strings.Contains(lower, sign) }) {
			return strings.TrimSpace(line)
		}
	}
	return strings.TrimSpace(lines[len(lines)-1])
}

// runOn gives, as its result's tree, the tree with only those edits that may land.
func (e *editing) runOn(ctx context.Context, tree git.Hash, edit cleanroom.Edit, hook *run.Hook) (edited cleanroom.Edited, err error) {
	s := e.session
	changes, err := s.repo.Changes(ctx, tree, e.draft.base)
	if err != nil {
		return edited, err
	}
	inChange := map[string]git.Change{}
	for _, c := range changes {
		inChange[c.Path] = c
	}
	// Even a step that may change a hook is judged by the hook as it was.
	isHook := func(file string) bool { return hook != nil && isPartOfHook(*hook, file) }
	if edit.Tree, err = s.apply(ctx, tree, slices.DeleteFunc(changes, func(c git.Change) bool { return !isHook(c.Path) })); err != nil {
		return edited, err
	}
	if edited, err = s.shared.env.Edit(ctx, edit); err != nil {
		return edited, err
	}
	edits, err := s.repo.Changes(ctx, edit.Tree, edited.Tree)
	if err != nil {
		return edited, err
	}
	edits = slices.DeleteFunc(edits, func(c git.Change) bool {
		_, changed := inChange[c.Path]
		// A file that a hook adds is its cache or report, which git would not have committed either.
		return c.Symlink() || isHook(c.Path) || hook != nil && c.Added() || !changed && e.scope.Refuses(c.Path, !c.Added()) != ""
	})
	edited.Tree, err = s.apply(ctx, tree, edits)
	return edited, err
}

// isPartOfHook reports whether a file is a tracked hook, or is with it in a directory of hooks.
func isPartOfHook(hook run.Hook, file string) bool {
	dir := path.Dir(hook.File)
	return file == hook.File || (hook.Husky || strings.HasSuffix(dir, "hooks") || dir == ".husky") && strings.HasPrefix(file, dir+"/")
}

// passesOnBase tries a command with nothing staged. A commit-msg hook gets messages that the repository has, and conventional ones.
func (e *editing) passesOnBase(ctx context.Context, edit cleanroom.Edit) (bool, error) {
	s, messages := e.session, []string{""}
	if edit.Message != "" {
		recent, err := s.repo.RecentMessages(ctx, edit.Base, messageSample)
		if err != nil {
			return false, err
		}
		plain := e.commit()
		plain.Summary, plain.Goal, messages = "", "", recent
		for _, title := range []string{"fix: handle an empty list", "feat: accept a list"} {
			plain.Title = title
			messages = append(messages, plain.Message())
		}
	}
	edit.Tree = edit.Base
	for _, message := range messages {
		edit.Message = message
		if edited, err := s.shared.env.Edit(ctx, edit); err != nil || edited.Result.Passed {
			return err == nil, err
		}
	}
	return false, nil
}
