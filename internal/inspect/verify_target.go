package inspect

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/receipt"
	"belay/internal/sign"
	"belay/internal/text"
)

// target is the branch that a change would be merged into, with its rules. The zero value is none.
type target struct {
	commit   git.Hash
	required []plan.Check
	allow    []string
}

// signersFiles are where a target may list its signers. The first that it has counts.
func signersFiles() []string { return []string{".belay/allowed_signers", ".github/allowed_signers"} }

func (in *Inspector) readTarget(ctx context.Context, rev string) (t target, err error) {
	if rev == "" {
		return t, nil
	}
	if t.commit, err = receipt.ResolveCommit(ctx, in.Repo, rev); err != nil {
		return t, err
	}
	rules, err := in.Proposer.TeamRules(ctx, t.commit)
	if err != nil {
		return t, err
	}
	t.allow = rules.Allow
	t.required, err = proposal.RequiredChecks(rules.Required)
	return t, err
}

// signers gives the keys to trust: those in file, or else those that the target lists, or else the user's.
// With a target, a file of the checkout is read from the target, since the checkout may be the change.
func (in *Inspector) signers(ctx context.Context, file string, t target, commit git.Hash) (sign.Signers, error) {
	var names []string
	switch name := in.nameInCheckout(file); {
	case t.commit == "":
	case file == "":
		names = signersFiles()
	case name != "":
		names = []string{name}
	}
	for _, name := range names {
		if data, found, err := in.committedFile(ctx, t.commit, name); err != nil {
			return sign.Signers{}, err
		} else if found {
			return sign.ParseSigners(t.commit.Short()+":"+name, data)
		}
	}
	if file == "" {
		return in.Store.Trusted()
	}
	for _, name := range names {
		for _, rev := range []string{string(commit), "HEAD"} {
			if id, err := in.Repo.Lookup(ctx, rev+":"+name); err != nil {
				return sign.Signers{}, err
			} else if id != "" {
				return sign.Signers{}, problem.New(problem.Integrity, "the target has no %s, and a change cannot bring its own list of signers", text.Line(name))
			}
		}
	}
	return sign.ReadSigners(file)
}

// nameInCheckout gives a file's path from the root, or "" if it is outside.
func (in *Inspector) nameInCheckout(file string) string {
	full, err := filepath.Abs(file)
	if err != nil {
		return ""
	}
	// The root may be spelled through a link. Links below it are the change's, and are not followed.
	name := ""
	for dir := filepath.Dir(full); ; dir = filepath.Dir(dir) {
		if real, err := filepath.EvalSymlinks(dir); err == nil && real == in.Repo.Root {
			name, _ = filepath.Rel(dir, full) // dir is a prefix of full
		}
		if dir == filepath.Dir(dir) {
			return filepath.ToSlash(name)
		}
	}
}

func (in *Inspector) committedFile(ctx context.Context, commit git.Hash, name string) (data []byte, found bool, err error) {
	info, err := in.Proposer.Commits.Get(ctx, commit)
	if err != nil {
		return nil, false, err
	}
	if data, err = info.Files.Read(name); errors.Is(err, git.ErrNotFound) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, fmt.Errorf("cannot read %s in %s: %w", name, commit.Short(), err)
	}
	return data, true, nil
}
