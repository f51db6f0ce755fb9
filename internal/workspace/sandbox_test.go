package workspace

import (
	"testing"

	. "belay/internal/git/gittest"
	"belay/internal/proc"
	"belay/internal/sandbox"
	"belay/internal/testenv"
)

func TestGitWorksInTheSandboxAndCannotWrite(t *testing.T) {
	needLFS(t)
	t.Setenv("HOME", testenv.Home(t))
	t.Setenv("XDG_CACHE_HOME", "")
	f := startIn(t, New(t, withLFS+"; put b.bin; "+withSubmodules), sandbox.OwnDir())
	run := func(write bool, script string) string {
		policy := sandbox.Policy{Dir: f.Dir, Temp: f.Temp, Cache: f.pool.Cache(Work), Write: write, Env: f.Env()}
		OK(t, policy.Prepare())
		return string(Must(proc.Output(f.ctx, Must(Must(sandbox.FindCodex(testenv.Codex(t))).Confine(policy, "sh", "-ec", script)))))
	}
	const look = `git status --porcelain; git diff --name-only; git log -1 --format=%s; `
	Equal(t, run(false, look), "commit\n")
	Equal(t, run(true, `echo y > top; echo y > b.bin; `+look+`
		for file in .git ../git/HEAD ../index ../state ../../../clean; do if touch $file 2>/dev/null; then echo wrote $file; fi; done`),
		" M b.bin\n M top\nb.bin\ntop\ncommit\n")
	Equal(t, f.changes(), "~b.bin ~top")
}
