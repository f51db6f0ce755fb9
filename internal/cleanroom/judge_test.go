package cleanroom

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "belay/internal/git/gittest"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/sandbox"
)

// tap prints the results that the file "tests" lists as "ok NAME" or "not ok NAME", and counts its own runs.
const tap = `echo run >> "$HOME/state/runs"; echo 'TAP version 13'; awk '{n=$NF; $NF=""; print $0 NR " - " n} END {print "1.." NR}' tests; ! grep -q '^not' tests`

// judging is a world whose checks can write to a directory, the state.
func judging(t *testing.T, script string) (w *world, state string) {
	w = newWorld(t, sandbox.Bubblewrap, script)
	state = filepath.Dir(w.write("state/runs", ""))
	w.terms.Sandbox.Writable = []string{state}
	return w, state
}

func (w *world) judge(c Case, command string) *run.Checked {
	w.Helper()
	c.Checks = plan.ChecksIn("", []string{command})
	room := w.env().NewRoom("test")
	defer room.Release()
	return Must(room.Judge(w.Context(), c))
}

func TestBaseIsCachedAndItsFailuresAreConfirmed(t *testing.T) {
	w, state := judging(t, `put tests 'ok a\nnot ok b\n'`)
	// Failures are accepted only of a check that is one program.
	command := "sh '" + w.write("state/tap.sh", strings.ReplaceAll(tap, "$HOME/state", state)) + "'"
	runs := func() int { return strings.Count(string(Must(os.ReadFile(filepath.Join(state, "runs")))), "run") }

	on := w.change("put other")
	Equal(t, w.judge(Case{On: on}, command).Obstacle().Kind, run.OldFailures)
	Equal(t, runs(), 3) // The change runs once, and the base twice.
	accepted := w.judge(Case{On: on, OldFailures: AcceptOld}, command)
	Equal(t, accepted.Results[0].Passed, true)
	Equal(t, runs(), 5) // A new process trusts the stored failure only after seeing it again.

	// An accepted failure is not reused once the terms no longer accept it.
	Equal(t, w.judge(Case{On: on, Earlier: accepted.Results, OldFailures: RefuseOld}, command).Results[0].Passed, false)

	// A verifier has no base, and goes by the failures that were accepted.
	checks := plan.ChecksIn("", []string{command})
	for script, want := range map[string]bool{"put other": true, `put tests 'not ok a\nnot ok b\n'`: false} {
		Equal(t, Must(w.room().Check(w.Context(), w.change(script), checks, accepted.Results))[0].Passed, want)
	}

	before := runs()
	mended := w.judge(Case{On: w.change(`put tests 'ok a\nok b\nok c\n'`)}, command)
	Equal(t, mended.Results[0].Detail(), "3 passed, 1 new")
	Equal(t, runs(), before+1)
}

func TestFlakeOnTheBaseIsNoKnownFailure(t *testing.T) {
	w, state := judging(t, `put tests 'ok a\n'`)
	// Only the second run fails by chance, and that is the base's first.
	command := `if [ $(wc -l < "$HOME/state/runs") = 1 ]; then cd /tmp; echo 'not ok a' > tests; fi; ` + tap
	got := w.judge(Case{On: w.change(`put tests 'not ok a\n'`), OldFailures: AcceptOld}, strings.ReplaceAll(command, "$HOME/state", state))
	Equal(t, got.Results[0].Passed, false)
	Equal(t, strings.Join(got.Results[0].Tests.Failures, ","), "a")
}

func TestWorktreeDeletedUnderACheck(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "")
	w.terms.Sandbox.Off = true
	got := w.judge(Case{On: w.change("put other")}, `case $PWD in */clean/*) rm -rf "$PWD";; esac`)
	Equal(t, got.Obstacle().Kind, run.WorktreeGone)
	w.pass(w.room(), w.base(), "test -f README")
}

func TestMachineFault(t *testing.T) {
	for _, c := range []struct {
		result run.CheckResult
		want   run.ObstacleKind
	}{
		{run.CheckResult{Exit: 137}, run.Killed},
		{run.CheckResult{Exit: 143}, run.Killed},
		{run.CheckResult{Exit: 1, Tail: "signal: killed\nFAIL\ta\t1.0s\n"}, run.Killed},
		{run.CheckResult{Exit: 2, Tail: "make: *** [Makefile:2: test] Killed\n"}, run.Killed},
		{run.CheckResult{Exit: 1, Tail: "OSError: [Errno 28] No space left on device\n"}, run.DiskFull},
		{run.CheckResult{Exit: 139}, ""},
		{run.CheckResult{Exit: -1, TimedOut: true}, ""},
		{run.CheckResult{Exit: 1, Tail: "    a_test.go:9: signal: killed\n"}, ""},
	} {
		var got run.ObstacleKind
		if fault := machineFault(c.result); fault != nil {
			got = fault.Kind
		}
		Equal(t, got, c.want)
	}
}

func TestExactSetupMakesDoWhereSetupNeedsTheNetwork(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "put .gitignore 'built'; put docs/a")
	// The failure has no wording by which it could be recognized.
	w.terms.Setup = []string{connect(w.serve(nil)) + " 2>/dev/null; touch built"}
	on := w.change("put docs/b")
	on.ExactSetup = true
	result := w.judge(Case{On: on}, "test -f built").Results[0]
	Equal(t, result.Passed, true)
	Equal(t, result.BorrowedSetup != "", true)
}

// The final gate's checks run side by side, so one may need the setup after another has found it to be the same.
func TestASetupThatWasSeenToBeTheSameIsNotMadeAgain(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "put .gitignore 'built'; put docs/a")
	w.terms.Setup = []string{"touch built"}
	on := w.change("put docs/b")
	borrowed := w.judge(Case{On: on}, "test -f built").Results
	Equal(t, borrowed[0].BorrowedSetup != "", true)
	on.ExactSetup = true
	Equal(t, w.judge(Case{On: on, Earlier: borrowed}, "test -f built").Results[0].Reused, true)
	w.wantSetups(2)

	result := w.judge(Case{On: on}, "test -e built").Results[0]
	Equal(t, result.Passed && result.BorrowedSetup == "", true)
	w.wantSetups(0)
}
