package receipt

import (
	"testing"

	"belay/internal/git"
	"belay/internal/problem"
)

// clone has main's history and none of the run's other objects.
func (s *story) clone(options ...string) *git.Repo {
	dir := s.t.TempDir()
	s.git(append([]string{"clone", "-q", "--no-local", "--single-branch", "-b", "main", ".", dir}, options...)...)
	return must(git.Open(s.t.Context(), dir))
}

// takeTree commits another commit's tree, as a squash by git reset --soft does.
func (s *story) takeTree(of string) {
	s.git("reset", "-q", "--hard", s.git("commit-tree", "-m", "Squash", "-p", "HEAD", of+"^{tree}"))
}

func TestCompareOnto(t *testing.T) {
	s := newStory(t, "Fix it").inRepo()
	root := s.git("rev-parse", "HEAD")
	s.commit("base.txt", "base")
	s.propose(nil, "a", "b").finish()
	statement, base, tip := s.statement(), s.run.Contract.Base, s.run.Tip()
	s.commit("theirs.txt", "theirs")
	moved := s.git("rev-parse", "HEAD")
	pick := func() { s.git("cherry-pick", string(base)+".."+string(tip)) }
	for _, c := range []struct {
		name, target, from string
		make               func()
		want               Outcome
	}{
		{"the branch", string(base), string(tip), func() {}, Exact},
		{"the target moved on", moved, string(tip), func() {}, Exact},
		{"the target has the first gate", string(s.run.Gates[0].Commit), string(tip), func() {}, Exact},
		{"merged already", string(tip), string(tip), func() {}, Exact},
		{"squashed", moved, string(base), func() { s.takeTree(string(tip)) }, Exact},
		{"rebased", moved, moved, pick, SameChange},
		{"the target merged in", moved, string(tip), func() { s.git("merge", "-q", "--no-edit", moved) }, SameChange},
		{"the target merged in and discarded", moved, string(tip), func() { s.git("merge", "-q", "--no-edit", "-s", "ours", moved) }, Different},
		{"the base is not in the target", root, string(tip), func() {}, Different},
		{"rebased onto an ungated commit", string(base), moved, pick, Different},
		{"a soft reset", moved, moved, func() { s.takeTree(string(tip)) }, Different},
		{"a file that came and went", moved, moved, func() {
			s.commit("dump.sql", "x")
			s.takeTree(moved)
			pick()
		}, Different},
	} {
		s.git("reset", "-q", "--hard", c.from)
		c.make()
		if got := must(statement.CompareOnto(t.Context(), s.repo, "HEAD", git.Hash(c.target))); got.Outcome != c.want {
			t.Errorf("%s: got %+v, want %s", c.name, got, c.want)
		}
	}
}

func TestCompare(t *testing.T) {
	s := newStory(t, "Fix it").inRepo().eventful("b.txt")
	statement, base, tip := s.statement(), s.run.Contract.Base, s.run.Tip()
	move := func() { s.commit("shared.txt", baseText+"upstream\n") }
	squash := func() { s.git("merge", "-q", "--squash", string(tip)); s.git("commit", "-qm", "Squash") }
	amend := func(path, content string) {
		s.commit(path, content)
		s.git("reset", "-q", "--soft", "HEAD~2")
		s.git("commit", "-qm", "Squash")
	}
	for _, c := range []struct {
		name string
		land func()
		want Outcome
	}{
		{"fast-forward", func() { s.git("merge", "-q", string(tip)) }, Exact},
		{"squash", squash, Exact},
		{"squash onto a change to the same file", func() { move(); squash() }, SameChange},
		{"merge", func() { move(); s.git("merge", "-q", "--no-edit", string(tip)) }, SameChange},
		{"rebase", func() { move(); s.git("cherry-pick", string(base)+".."+string(tip)) }, SameChange},
		{"merge commit", func() { s.git("merge", "-q", "--no-ff", "--no-edit", string(tip)) }, Exact},
		{"reworded", func() { s.git("cherry-pick", "-x", string(base)+".."+string(tip)) }, Exact},
		{"soft reset onto a new file", func() { s.commit("theirs.txt", "x"); s.takeTree(string(tip)) }, Different},
		{"soft reset onto two commits", func() { move(); s.commit("theirs.txt", "x"); s.takeTree(string(tip)) }, Different},
		{"soft reset onto an edit of a gated file", func() { move(); s.takeTree(string(tip)) }, Different},
		{"the base itself", func() {}, Different},
		{"some of the gates", func() { s.git("merge", "-q", string(tip)+"^") }, Different},
		{"extended", func() { s.git("merge", "-q", string(tip)); s.commit("more.txt", "more") }, Different},
		{"squash with one more file", func() { move(); squash(); amend("more.txt", "more") }, Different},
		{"squash with other whitespace", func() { move(); squash(); amend("c.txt", " c\n") }, Different},
	} {
		s.git("reset", "-q", "--hard", string(base))
		c.land()
		for where, repo := range map[string]*git.Repo{"at home": s.repo, "in a clone": s.clone()} {
			if got := must(statement.Compare(t.Context(), repo, "HEAD")); got.Outcome != c.want {
				t.Errorf("%s, %s: got %+v, want %s", c.name, where, got, c.want)
			}
		}
	}
	_, err := statement.Compare(t.Context(), s.repo, "--no-such")
	refused(t, err, problem.Usage, "no commit")
}

func TestTheBaseOfARebaseIsBeneathEveryGate(t *testing.T) {
	s := newStory(t, "Fix it").inRepo().propose(nil, "a", "b").finish()
	s.commit("other.txt", "upstream")
	moved := must(s.repo.Resolve(t.Context(), "HEAD"))
	s.git("cherry-pick", string(s.run.Contract.Base)+".."+string(s.run.Tip()))
	if got := must(s.statement().Compare(t.Context(), s.repo, "HEAD")); got.Outcome != SameChange || got.Base != moved {
		t.Errorf("got %+v, want the base %s", got, moved)
	}
}

func TestSquashThatUndoesUpstreamWorkIsAnotherChange(t *testing.T) {
	s := newStory(t, "Fix it").inRepo().propose(nil, "a").finish()
	s.commit("undone.txt", "upstream")
	s.commit("kept.txt", "upstream")
	s.git("merge", "-q", "--squash", string(s.run.Tip()))
	s.git("rm", "-q", "undone.txt")
	s.git("commit", "-qm", "Squash")
	if got := must(s.statement().Compare(t.Context(), s.clone(), "HEAD")); got.Outcome != Different {
		t.Errorf("got %+v", got)
	}
}

func TestClonesWithoutTheGates(t *testing.T) {
	s := newStory(t, "Fix it").inRepo().propose(nil, "a", "b").finish()
	s.commit("other.txt", "upstream")
	s.git("merge", "-q", "--squash", string(s.run.Tip()))
	s.git("commit", "-qm", "Squash")
	s.repo = s.clone("--depth=1")
	if v := must(s.verify(s.sealed())); len(v.Missing) != 2 {
		t.Errorf("missing: %q", v.Missing)
	}
	contains(t, must(s.statement().Compare(t.Context(), s.repo, "HEAD")).Detail, "shallow")
	contains(t, must(s.statement().Patch(t.Context(), s.repo, nil)).Note, "no longer has")
}
