package cleanroom

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/workspace"
)

// MessageFile is where a commit's message is for a hook, relative to the worktree.
const MessageFile = ".git/COMMIT_EDITMSG"

// OwnHooks is where the hooks that no commit has are, relative to the worktree.
const OwnHooks = ".git/hooks"

// maxMessage bounds what a hook may make of a message, in bytes.
const maxMessage = 64 << 10

// Edit is a command that may change files, such as a formatter or a hook. It finds
// the worktree as before `git commit`: HEAD is Base, and Tree is staged.
type Edit struct {
	Who     string   `json:"who"`
	Name    string   `json:"name"` // stands for the command in progress and in the result
	Command string   `json:"command"`
	Base    git.Hash `json:"base"`
	Tree    git.Hash `json:"tree"`
	Network bool     `json:"network,omitempty"` // for setup, never for the command

	Hooks    map[string][]byte `json:"hooks,omitempty"`     // the files of OwnHooks, by relative path
	HooksDir string            `json:"hooks_dir,omitempty"` // a directory of the worktree that gets them too
	Message  string            `json:"message,omitempty"`   // the content of MessageFile
}

// Edited is what an Edit left.
type Edited struct {
	Result  run.CheckResult `json:"result"`
	Tree    git.Hash        `json:"tree"`
	Message string          `json:"message,omitempty"`
}

// Edit runs a command in a sandboxed worktree of its own. Only its result outlasts it.
func (e *Env) Edit(ctx context.Context, edit Edit) (edited Edited, err error) {
	w, err := e.Acquire(ctx, workspace.Clean)
	if err != nil {
		return edited, err
	}
	defer w.Release()
	w.Pooled.Disturb()
	if err := w.Provision(ctx, Target{Who: edit.Who, Head: edit.Base, Files: edit.Tree, Network: edit.Network, Lenient: true}); err != nil {
		return edited, err
	}
	root, err := os.OpenRoot(w.Pooled.Dir)
	if err != nil {
		return edited, err
	}
	defer root.Close()
	policy := w.Policy
	policy.Env = []string{"BELAY_BASE=" + string(edit.Base), "GIT_EDITOR=:"}
	if err := errors.Join(edit.writeGitFiles(root), e.confiner.Prepare(policy)); err != nil {
		return edited, fmt.Errorf("cannot prepare a worktree for %s: %w", edit.Name, err)
	}
	e.announce(Progress{Who: edit.Who, Command: edit.Name})
	w.Pooled.Disturb()
	stage := "git read-tree --reset " + string(edit.Tree) + "\ngit update-index -q --refresh >/dev/null || true\n"
	if edit.HooksDir != "" && len(edit.Hooks) > 0 { // The directory may be in a mount, which only the sandbox can write.
		dir := text.ShellWord("./" + edit.HooksDir)
		stage += "mkdir -p " + dir + "\ncp -Rpf " + OwnHooks + "/. " + dir + "\n"
	}
	if edited.Result, err = e.execute(ctx, "edit", plan.Check{Run: stage + edit.Command}, policy, nil); err != nil {
		return edited, err
	}
	edited.Result.Command, edited.Result.Tree, edited.Result.Base = edit.Name, edit.Tree, edit.Base
	if edit.Message != "" {
		if edited.Message, err = readMessage(root); err != nil {
			return edited, fmt.Errorf("cannot read the message that %s left: %w", edit.Name, err)
		}
	}
	edited.Tree, err = w.Pooled.Snapshot(ctx)
	return edited, err
}

func (edit Edit) writeGitFiles(root *os.Root) (err error) {
	if len(edit.Hooks) > 0 {
		err = root.RemoveAll(OwnHooks) // An earlier edit may have left others.
	}
	for name, content := range edit.Hooks {
		file := path.Join(OwnHooks, name)
		err = errors.Join(err, root.MkdirAll(filepath.Dir(file), 0o700), root.WriteFile(file, content, 0o700))
	}
	return errors.Join(err, root.WriteFile(MessageFile, []byte(edit.Message), 0o600))
}

func readMessage(root *os.Root) (string, error) {
	info, err := root.Lstat(MessageFile)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxMessage {
		return "", fmt.Errorf("it must be a file of at most 64 KiB: %w", fs.ErrInvalid)
	}
	data, err := root.ReadFile(MessageFile)
	return string(data), err
}
