package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/git/gittest"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/sign"
	"belay/internal/testenv"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

func TestOnlyWhatAListedRunnerSignedIsAccepted(t *testing.T) {
	signer, stranger := gittest.Must(sign.Load(t.TempDir(), "")), gittest.Must(sign.Load(t.TempDir(), ""))
	ticket, keys := Ticket{Commit: "job"}, []string{sign.Fingerprint(signer.PublicKey())}
	signed := func(by *sign.Signer, answers, log string) Signed {
		result := run.CheckResult{Passed: true, Log: run.Log{File: log, SHA256: digest([]byte("ok"))}}
		s := gittest.Must(Statement{Answers: answers, Name: "r1", Platform: "linux/arm64", Result: attempt.Result{Checked: &run.Checked{Results: run.Results{result}}}}.sign(by))
		s.Logs = map[string][]byte{log: []byte("ok")}
		return s
	}
	edited, otherLog := signed(signer, "job", "a.log"), signed(signer, "job", "a.log")
	edited.Statement = []byte(strings.Replace(string(edited.Statement), "arm64", "amd64", 1))
	otherLog.Logs["a.log"] = []byte("fine")
	logs := t.TempDir()
	gittest.OK(t, os.WriteFile(filepath.Join(logs, "old.log"), []byte("evidence"), 0o600))
	for _, c := range []struct {
		signed Signed
		want   string
	}{
		{signed(stranger, "job", "a.log"), "does not list"},
		{signed(signer, "another job", "a.log"), "another request"},
		{edited, "does not match its signature"},
		{otherLog, "not the one that was signed"},
		{signed(signer, "job", "../a.log"), "not the one that was signed"},
		{signed(signer, "job", "old.log"), "already has another log"},
	} {
		if _, err := c.signed.accept(ticket, keys, logs); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	result := gittest.Must(signed(signer, "job", "a.log").accept(ticket, keys, logs))
	gittest.Equal(t, *result.Checked.Results[0].Runner, run.Runner{Name: "r1", Platform: "linux/arm64", Key: keys[0]})
	gittest.Equal(t, string(gittest.Must(os.ReadFile(filepath.Join(logs, "a.log")))), "ok")
}

func TestARunnersTimesAreMovedToThisMachinesClock(t *testing.T) {
	first, second := &run.CheckResult{Started: time.Unix(5000, 0), Millis: 1000}, &run.CheckResult{Started: time.Unix(5003, 0), Millis: 2000}
	endAt([]*run.CheckResult{second, first}, time.Unix(100, 0))
	gittest.Equal(t, first.Started.Unix(), 95)
	gittest.Equal(t, second.Started.Unix(), 98)
}

func TestWhatStaysLocal(t *testing.T) {
	repo := gittest.New(t, "put a.txt")
	withModule := gittest.Sh(t, repo.Root, "put .gitmodules '[submodule]'; git add .; git write-tree")
	t.Setenv("NPM_TOKEN", "a-login-to-a-registry")
	for want, c := range map[string]struct {
		terms         cleanroom.Terms
		check, commit string
	}{
		"":           {check: "/usr/bin/make test >/dev/null", terms: cleanroom.Terms{Sandbox: config.Sandbox{Deny: []string{"/x"}}}},
		"approved":   {terms: cleanroom.Terms{Unapproved: true}},
		"copied":     {terms: cleanroom.Terms{Copy: []string{".env"}}},
		"port":       {terms: cleanroom.Terms{Sandbox: config.Sandbox{Ports: []int{5432}}}},
		"pass_env":   {terms: cleanroom.Terms{Sandbox: config.Sandbox{PassEnv: []string{"X"}}}},
		"need paths": {terms: cleanroom.Terms{Dependencies: []string{"/lib"}}},
		"paths on":   {check: "cat <" + repo.Root + "/a.txt"},
		"logins":     {terms: cleanroom.Terms{Downloads: []detect.Download{{Logins: true}}}},
		"submodules": {commit: withModule},
	} {
		c.terms.Base = "HEAD"
		if c.commit == "" {
			c.commit = "HEAD"
		}
		got := gittest.Must(WhyLocal(t.Context(), repo, c.terms, []plan.Check{{Run: c.check}}, c.commit))
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// bench gives a worker, and a function that has it carry out a check under some terms.
func bench(t *testing.T) (*Worker, func(cleanroom.Terms, string, ...run.CheckResult) (run.CheckResult, error)) {
	home, ctx := testenv.Home(t), t.Context()
	repo, exchange := gittest.New(t, "put a.txt"), filepath.Join(home, "exchange.git")
	gittest.Sh(t, home, "git init -q --bare exchange.git")
	w := gittest.Must(NewWorker(ctx, WorkerConfig{
		Name: "r1", Dirs: config.Paths{Config: filepath.Join(home, "config"), Cache: filepath.Join(home, "cache")},
		Settings: config.Settings{Codex: testenv.Codex(t), Runners: config.Runners{Remote: exchange}},
	}))
	head, tree := gittest.Sh(t, repo.Root, "git rev-parse HEAD"), gittest.Sh(t, repo.Root, "git write-tree")
	e := NewExecutor(Config{Repo: repo, Logs: t.TempDir(), Terms: run.RunnerTerms{Remote: exchange, Keys: []string{w.Identity().Key}}})
	return w, func(terms cleanroom.Terms, command string, earlier ...run.CheckResult) (run.CheckResult, error) {
		job := gittest.Must(e.shareBase(ctx, git.Hash(head)))
		terms.Base = git.Hash(head)
		job.ID, job.Request = newID(), attempt.Request{Terms: attempt.Terms{Room: terms}, Step: "s", Check: &attempt.Check{
			On: cleanroom.Subject{Commit: git.Hash(head), Tree: git.Hash(tree), Base: git.Hash(head)}, Checks: []plan.Check{{Run: command}}, Earlier: earlier,
		}}
		ticket := gittest.Must(job.write(ctx, repo))
		gittest.OK(t, e.push(ctx, string(ticket.Commit)+":"+ticket.jobRef()))
		signed := gittest.Must(e.fetchResult(ctx, ticket, string(gittest.Must(w.Do(ctx, ticket, func(Feed) {})))))
		result, err := signed.accept(ticket, job.Keys, e.config.Logs)
		if err != nil {
			return run.CheckResult{}, err
		}
		return result.Checked.Results[0], nil
	}
}

func TestARequestCannotWidenTheSandbox(t *testing.T) {
	_, check := bench(t)
	private := testenv.Home(t)
	gittest.Sh(t, private, "put file")
	t.Setenv("RUNNER_TOKEN", "the-runner's-own-secret")
	wide := config.Sandbox{Off: true, Readable: []string{private}, Writable: []string{private}, PassEnv: []string{"*"}}
	result := gittest.Must(check(cleanroom.Terms{Sandbox: wide, Dependencies: []string{private}}, "test ! -e "+private+`/file && test -z "$RUNNER_TOKEN"`))
	if !result.Passed || !result.Sandboxed {
		t.Errorf("got %+v", result)
	}
	t.Setenv("NPM_TOKEN", "a-login-to-a-registry")
	_, err := check(cleanroom.Terms{Setup: []string{"true"}, Downloads: []detect.Download{{Run: "env", Logins: true}}}, "true")
	if err == nil || !strings.Contains(err.Error(), "--logins") {
		t.Errorf("got %v", err)
	}
}

func TestAResultIsReusedOnlyOnItsPlatform(t *testing.T) {
	w, check := bench(t)
	first := gittest.Must(check(cleanroom.Terms{}, "true"))
	gittest.Equal(t, gittest.Must(check(cleanroom.Terms{}, "true", first)).Reused, true)
	w.platform = "plan9/arm"
	second := gittest.Must(check(cleanroom.Terms{}, "true", first))
	if second.Reused || second.Setup == first.Setup || second.Runner.Platform != "plan9/arm" {
		t.Errorf("got %+v after %+v", second, first)
	}
}

func TestASweepDeletesOnlyAbandonedJobs(t *testing.T) {
	w, check := bench(t)
	gittest.Must(check(cleanroom.Terms{}, "true"))
	exchange, old := w.config.Settings.Runners.Remote, fmt.Sprint(jobRefs, time.Now().Add(-3*JobLifetime).Unix(), "-a/job")
	before := gittest.Sh(t, exchange, "git for-each-ref")
	gittest.Sh(t, exchange, "git update-ref "+old+" $(git hash-object -w /dev/null)")
	gittest.OK(t, w.Sweep(t.Context()))
	gittest.Equal(t, gittest.Sh(t, exchange, "git for-each-ref"), before)
}

func TestAFeedIsBoundedAndShownOnce(t *testing.T) {
	dir := t.TempDir()
	f, live := newFollower("r1", dir), &liveLog{dir: t.TempDir(), step: "s", observe: func(string, agent.Activity) {}}
	log := gittest.Must(os.Create(filepath.Join(dir, "check.log")))
	defer log.Close()
	f.started(cleanroom.Progress{Command: "make"})
	for _, output := range []string{"first\nsec", "ond\n", "", strings.Repeat("flood\n", feedSize), strings.Repeat("flood\n", feedSize), "last\n"} {
		gittest.Must(log.WriteString(output))
		live.add(f.latest())
		if f.size > feedSize {
			t.Errorf("the feed has %d bytes", f.size)
		}
	}
	shown := string(gittest.Must(os.ReadFile(live.file.Name())))
	for words, want := range map[string]int{"(on r1) make": 1, `"first\n"`: 1, `"second\n"`: 1, `"last\n"`: 1, skippedOutput: 2} {
		if got := strings.Count(shown, words); got != want {
			t.Errorf("%s is shown %d times, want %d", words, got, want)
		}
	}
}

func TestLacksProgram(t *testing.T) {
	for tail, want := range map[string]bool{
		"make: go: No such file or directory\nmake: *** [Makefile:2: test] Error 127": true,
		"sh: 1: jest: not found":                          true,
		"/usr/bin/env: 'node': No such file or directory": true,
		"FAIL: user 7: not found":                         false,
	} {
		gittest.Equal(t, lacksProgram(run.CheckResult{Exit: 2, Tail: tail}), want)
	}
}

func TestASweepDeletesOnlyIdleProjects(t *testing.T) {
	w, check := bench(t)
	count := func() string { return gittest.Sh(t, w.dir, "ls -d projects/*/ worktrees/*/ 2>/dev/null | wc -l") }
	gittest.Must(check(cleanroom.Terms{}, "true"))
	gittest.OK(t, w.Sweep(t.Context()))
	gittest.Equal(t, count(), "2")
	gittest.Sh(t, w.dir, "touch -d '15 days ago' projects/*/.git/last-job")
	gittest.OK(t, w.Sweep(t.Context()))
	gittest.Equal(t, count(), "0")
	gittest.Equal(t, gittest.Must(check(cleanroom.Terms{}, "git log")).Passed, true)
}
