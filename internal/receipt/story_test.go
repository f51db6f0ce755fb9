package receipt

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sign"
)

// story plays a run's events as the engine would. With no repo, its ids are invented.
type story struct {
	t      testing.TB
	run    *run.Run
	repo   *git.Repo
	keys   string
	signer *sign.Signer
	now    time.Time
	words  string // what the goal, the agents and the checks say
}

const baseText = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStory(t testing.TB, words string) *story {
	s := &story{t: t, run: run.New("r1"), keys: t.TempDir(), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), words: words}
	s.signer = must(sign.Load(s.keys, ""))
	return s
}

// inRepo gives the story a repository, with main checked out.
func (s *story) inRepo() *story {
	for _, name := range []string{"AUTHOR_NAME", "COMMITTER_NAME", "AUTHOR_EMAIL", "COMMITTER_EMAIL"} {
		s.t.Setenv("GIT_"+name, "test@example.com")
	}
	s.t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := s.t.TempDir()
	command(s.t, dir, "", "git", "init", "-qb", "main")
	s.repo = must(git.Open(s.t.Context(), dir))
	s.commit("shared.txt", baseText)
	return s
}

func command(t testing.TB, dir, stdin, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *story) git(args ...string) string { return command(s.t, s.repo.Root, "", "git", args...) }

// commit is the user's own, on their branch.
func (s *story) commit(path, content string) {
	if err := os.WriteFile(filepath.Join(s.repo.Root, path), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
	s.git("add", "-A")
	s.git("commit", "-qm", "Edit "+path)
}

func (s *story) emit(bodies ...run.Body) {
	for _, b := range bodies {
		seq := int64(len(s.run.Events) + 1)
		s.now = s.now.Add(time.Second)
		s.run.Apply(run.Event{Seq: seq, Time: s.now, Kind: b.Kind(), Body: b, Hash: run.Digest(seq)})
	}
}

// propose plans a step for each id. Each may change its own file, and the first shared.txt too.
func (s *story) propose(edit func(*run.Contract), ids ...string) *story {
	codex := agent.Info{Name: "app-server", Version: "1.2.3", Provider: "openai", Confines: true}
	c := run.Contract{
		Plan: plan.Plan{Goal: s.words}, Base: git.Hash(invented("base")), Backend: codex, ReviewBackend: codex,
		Budget: run.Budget{Profile: "balanced", Repairs: 3, Ops: 9, Millis: 7_200_000},
	}
	if s.repo != nil {
		c.Base = git.Hash(s.git("rev-parse", "HEAD"))
	}
	for _, id := range ids {
		c.Plan.Steps = append(c.Plan.Steps, plan.Step{ID: id, Goal: s.words, Scope: []string{id + ".txt"}, Checks: []plan.Check{{Run: "test -f " + id + ".txt"}}})
	}
	if edit != nil {
		edit(&c)
	}
	s.emit(&run.Created{Branch: "belay/story", Contract: c, Digest: c.Digest()}, &run.Approved{Digest: c.Digest(), By: "--yes"})
	return s
}

func invented(seed string) string { return run.Digest(seed)[:40] }

// write commits a file on top of parent.
func (s *story) write(parent git.Hash, path, content string) (commit, tree git.Hash) {
	if s.repo == nil {
		return git.Hash(invented(string(parent) + path + content)), git.Hash(invented(content + path + string(parent)))
	}
	ctx := s.t.Context()
	change := git.Change{Path: path, NewMode: "100644", NewID: must(s.repo.WriteBlob(ctx, []byte(content)))}
	tree = must(s.repo.Apply(ctx, parent, []git.Change{change}))
	return must(s.repo.Commit(ctx, tree, "Gate", parent)), tree
}

func (s *story) turn(id, step string, role run.Role) {
	s.emit(
		&run.TurnStarted{Agent: id, Role: role, Step: step, Model: config.Model{Name: "m1"}, Log: id + ".log"},
		&run.Used{Agent: id, Model: "m1", Tokens: agent.Tokens{Input: 1200, Cached: 200, Output: 30}},
		&run.TurnEnded{Agent: id, Outcome: run.Answer, SHA256: run.Digest(id)},
	)
}

func (s *story) results(checks []plan.Check, tree string, exit int) run.Results {
	return mapped(checks, func(c plan.Check) run.CheckResult {
		return run.CheckResult{
			Command: c.Run, Tree: git.Hash(tree), Base: s.run.Contract.Base, Passed: exit == 0, Exit: exit, Sandboxed: true, Millis: 400,
			Tail: s.words, Log: run.Log{File: "check.log", SHA256: run.Digest(c)},
		}
	})
}

func (s *story) review(id, tree string) {
	s.turn(run.ReviewerID(id), id, run.Reviewer)
	s.emit(&run.Reviewed{Step: id, Tree: git.Hash(tree), Verdict: run.Verdict{
		Decision: run.Pass, Summary: s.words, Criteria: []run.Criterion{{ID: "c1", Text: s.words, Met: true, Evidence: s.words}},
		Findings: []run.Finding{{Severity: "advisory", Path: s.words, Line: 3, Message: s.words}},
	}})
}

// attempt writes one file on base and checks it, with the given exit code.
func (s *story) attempt(id string, base git.Hash, path, content string, exit int) (tree git.Hash) {
	commit, tree := s.write(base, path, content)
	step := s.run.Step(id)
	s.turn(id, id, run.Worker)
	checked := &run.Checked{Step: id, Results: s.results(step.Checks, string(tree), exit)}
	if step.Prove {
		checked.Proof = &run.Proof{Tests: []string{path}, Results: s.results(step.Checks, invented("tests"), 1)}
	}
	s.emit(&run.Worked{Step: id, Snapshot: run.Snapshot{
		Base: base, Commit: commit, Tree: tree, Summary: s.words, Files: []run.File{{Path: path, Change: "added", Added: 1}},
		SetAside: []run.Aside{{Path: s.words, Why: "outside the scope"}},
	}}, checked)
	return tree
}

// gate earns a step's gate with work that began at base, or else at the tip.
func (s *story) gate(id string, base git.Hash, path, content string) *story {
	tip := s.run.Tip()
	reviewed := s.attempt(id, cmp.Or(base, tip), path, content, 0)
	s.review(id, string(reviewed))
	commit, tree := s.run.Step(id).Last().Commit, reviewed
	if base != "" {
		commit, tree = s.write(tip, path, content)
		s.emit(&run.Combined{Step: id, Onto: tip, Tree: tree, Results: s.results(s.run.Step(id).Checks, string(tree), 0)})
	}
	head := s.run.Head()
	claim := run.Claim{
		Run: s.run.ID, Step: id, Contract: s.run.Digest, Parent: tip, Commit: commit, Tree: tree, Reviewed: reviewed,
		Seq: head.Seq, Hash: head.Hash,
	}
	s.emit(&run.Gated{Gate: run.Gate{Claim: claim, Signature: must(s.signer.Sign(claim.Message()))}})
	return s
}

// finish gates the steps that are left, and passes the final gate.
func (s *story) finish() *story {
	var files []run.File
	for _, step := range s.run.Steps {
		if step.Gate == nil {
			s.gate(step.ID, "", step.ID+".txt", step.ID+"\n")
		}
		files = append(files, step.Last().Files...)
	}
	last := s.run.Gates[len(s.run.Gates)-1]
	s.emit(&run.Worked{Step: run.FinalID, Snapshot: run.Snapshot{Base: s.run.Contract.Base, Commit: last.Commit, Tree: last.Tree, Files: files}})
	s.emit(&run.Checked{Step: run.FinalID, Results: s.results(s.run.ChecksFor(s.run.Final, last.Commit), string(last.Tree), 0)})
	if len(s.run.Gates) > 1 {
		s.review(run.FinalID, string(last.Tree))
	}
	s.emit(&run.Passed{Commit: last.Commit})
	if !s.run.Passed() {
		s.t.Fatal("the story's run did not pass")
	}
	return s
}

// eventful has a proof, a repair, and a step that lands on a branch that moved.
func (s *story) eventful(path string) *story {
	s.propose(func(c *run.Contract) {
		c.Plan.Steps[0].Prove, c.Plan.Steps[2].Needs = true, []string{"a", "b"}
		c.Source = &run.Source{Path: "ROADMAP.md", SHA256: run.Digest("doc"), Text: "the document's text"}
	}, "a", "b", "c")
	base := s.run.Tip()
	s.attempt("a", base, "a.txt", "wrong\n", 1)
	s.emit(&run.Retried{Steps: []string{"a"}, Note: s.words, By: "--yes"})
	return s.gate("a", "", "shared.txt", "a\n"+baseText).gate("b", base, path, s.words+"\n").finish()
}

func numbered(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprint("step-", i)
	}
	return ids
}

func (s *story) statement() Statement { return Build(s.run, nil, "1.0.0", "--yes") }
func (s *story) sealed() []byte       { return must(Sign(s.statement(), s.signer)) }
func (s *story) receipt() *Receipt    { return must(Parse(s.sealed())) }

func (s *story) verify(data []byte) (*Verification, error) {
	r, err := Parse(data)
	if err != nil {
		return nil, err
	}
	return r.Verify(s.t.Context(), s.repo, must(sign.Trusted(s.keys, "")))
}

func refused(t *testing.T, err error, kind problem.Kind, cause string) {
	t.Helper()
	if err == nil || problem.KindOf(err) != kind || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want exit %d with %q", err, kind, cause)
	}
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%.3000s", want, got)
		}
	}
}
