package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"belay/internal/problem"
)

const small = `goal: Ship
steps:
  - id: api
    goal: Build the API
    scope: [api]
    checks: [make test]
`

func mustParse(t *testing.T, source string) Loaded {
	t.Helper()
	loaded, err := Parse("plan.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func refused(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || problem.KindOf(err) != problem.Usage || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant a usage error with %q", err, want)
		}
	}
}

func contents(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestBadPlansAreRefusedWithTheirLine(t *testing.T) {
	swap := func(from, to string) string { return strings.Replace(small, from, to, 1) }
	second := func(id, more string) string {
		return fmt.Sprintf("  - {id: %s, goal: g, scope: [b], checks: [c]%s}\n", id, more)
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, c := range [][2]string{
		{small + "    forbd: [x]\n", `plan.yaml:7: unknown key "forbd"; did you mean "forbid"?`},
		{swap("goal: Ship", "Goal: Ship"), `:1: unknown key "Goal"; did you mean "goal"?`},
		{small + "    scope: [.]\n", `:7: the key "scope" is given twice`},
		{small + second("API", ""), `:7: step "API" has a duplicate id`},
		{small + second("b", ", needs: [apj]"), `:7: step "b" needs the unknown step "apj"; did you mean "api"?`},
		{small + "    needs: [b]\n" + second("b", ", needs: [api]"), `:7: step "api" is in a cycle: api needs b needs api`},
		{small + "    needs: api\n", `:7: step "api" is in a cycle`},
		{swap("    scope: [api]\n", ""), `:3: step "api" has no scope`},
		{swap("[make test]", "[]"), `:6: step "api" has no check`},
		{swap("[api]", "\n      - api\n      - 'a/[b'"), `:7: step "api" has the scope path "a/[b", which is not a valid glob`},
		{swap("[api]", "[a/../../b]"), `:5: step "api" has the scope path "a/../../b", which is outside the repository`},
		{swap("[api]", "[/etc]"), "outside the repository"},
		{swap("[api]", `['C:\work']`), "outside the repository"},
		{swap("[api]", "[.GIT/hooks]"), "git's own"},
		{swap("[api]", "[*.go]"), "in quotes"},
		{swap("make test", `'echo "x'`), `:6: step "api" has the check "echo "x", which is not a valid shell command`},
		{swap("make test", `'# later'`), "runs nothing"},
		{swap("[make test]", "\n      - ! grep TODO api"), ":7: YAML drops a !"},
		{swap("make test", "{run: x, timeout: soon}"), ":6: checks.timeout takes seconds"},
		{swap("id: api", "id: Final"), `:3: step "Final" has an id that belay keeps`},
		{swap("id: api", "id: a/b"), "plainer id"},
		{swap("id: api", "id: -x"), "plainer id"},
		{swap("id: api", "id: a.lock"), "plainer id"},
		{small + "    tests: nevr\n", `:7: step "api" has the unknown test policy "nevr"; did you mean "never"?`},
		{small + "    human: maybe\n", ":7: human takes true or false"},
		{small + "    forbid: [api]\n", "forbids its whole scope"},
		{small + "    prove: true\n    tests: never\n", ":7: step \"api\" must prove"},
		{small + "    done:\n      - Note: this\n", ":8: done takes text"},
		{small + "---\n" + small, "second document"},
		{"", "is empty"},
		{"just words", "expected keys and values"},
		{"{\n\"goal\": \"g\",\n\"stepz\": []}", `:3: unknown key "stepz"`},
		{"goal: g\nsteps:\n" + strings.Repeat("- {}\n", MaxSteps+1), "1001 steps"},
		{strings.Repeat(" ", MaxBytes+1), "larger than 4 MiB"},
		{bomb, "aliases expand"},
		{"```yaml\ngoal: x\n```\n", "Markdown fence"},
		{"// by hand\n{\"goal\": \"x\"}", "starts with a comment"},
		{"goal:\u00a0x\nsteps: []\n", "line 1 has a no-break space"},
		{"{\"goal\": \"\\ud83d\\ude00\",\n\"steps\": [],\n}", "plan.yaml:3: not valid YAML or JSON: invalid character '}'"},
		{"a: &a [*a]", "nested more than"},
		{strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested more than"},
		{strings.Repeat("[", 100_000), "not valid YAML"},
	} {
		_, err := Parse("plan.yaml", []byte(c[0]))
		refused(t, err, c[1])
	}
	_, err := Load(filepath.Join(t.TempDir(), "missing.yaml"))
	refused(t, err, "cannot read the plan")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := mustParse(t, small).Plan
	utf16 := "\xff\xfe" + strings.Join(strings.Split(small, ""), "\x00") + "\x00"
	for _, source := range []string{
		"\uFEFF" + strings.ReplaceAll(small, "\n", "\r\n"),
		utf16,
		"---\n" + small + "    needs:\n---\n",
		strings.NewReplacer("[api]", `.\api\`, "[make test]", "make test").Replace(small),
		"{\n\t\"goal\": \"Ship\", \"steps\": [{\"id\": \"api\", \"goal\": \"Build the API\", \"scope\": [\"api/\"], \"checks\": [{\"run\": \"make test\"}]}]}",
	} {
		equal(t, mustParse(t, source).Plan, want)
	}
}

func TestTimeouts(t *testing.T) {
	p := mustParse(t, small+"checks: [{run: a, timeout: 5m}, {run: b, timeout: 30}, {run: make test, timeout: 1.5}]").Plan
	equal(t, p.AllChecks(), []Check{{Run: "make test", Timeout: 2}, {Run: "a", Timeout: 300}, {Run: "b", Timeout: 30}})
}

func TestBareDiffCheckLooksAtTheChange(t *testing.T) {
	for command, want := range map[string]string{
		"git diff --check":                 "git diff --check $BELAY_BASE",
		"cd a && git diff --check; make":   "cd a && git diff --check $BELAY_BASE; make",
		"git --no-pager diff --check -- a": "git --no-pager diff --check $BELAY_BASE -- a",
		"git diff --check main":            "git diff --check main",
		"echo 'git diff --check'":          "echo 'git diff --check'",
	} {
		p := mustParse(t, small).Plan
		p.Checks = []Check{{Run: command}}
		for range 2 {
			equal(t, p.Normalize(), nil)
			equal(t, p.Checks[0].Run, want)
		}
	}
}

func TestCW(t *testing.T) {
	source := contents(t, "testdata/phases.yaml")
	loaded := mustParse(t, source)
	equal(t, loaded.Limits, Limits{Repairs: new(2)})
	equal(t, loaded.Plan, Plan{Goal: "Take orders", Done: []string{"WORKS: An order can be placed"}, Steps: []Step{{
		ID: "01-cart", Goal: "Cart: Keep a cart\nDesirable, but not required: C-2: Names are short",
		Scope: []string{"docs/cart.md", "src/cart/**/*"}, Checks: []Check{{Run: "make lint", Timeout: 90}, {Run: "make test", Timeout: 300}},
		Done: []string{"C-1: Totals add up", "This blocking criterion gives no cause to stop: A price is lost", "These files exist: docs/cart.md"},
	}, {
		ID: "final-step", Goal: "Pay: Charge the card", Scope: []string{"src/pay"}, Needs: []string{"01-cart"},
		Checks: []Check{{Run: "git diff --check $BELAY_BASE", Timeout: 90}}, Human: true, Integrations: []string{"payments"},
	}}})
	noticed(t, loaded, "reviewer.timeout_seconds", "phases.expected_evidence", "advisory", "only check of: final-step")

	_, err := Parse("phases.yaml", []byte(strings.Replace(source, "human_approval", "human_aproval", 1)))
	refused(t, err, `phases.yaml:27: unknown key "requires_human_aproval"`)
}

func TestCEWP(t *testing.T) {
	source := contents(t, "testdata/workflow.json")
	loaded := mustParse(t, source)
	equal(t, loaded.Limits, Limits{Repairs: new(0), Ops: 12, Parallel: 2, Time: 20 * time.Minute, Profile: "maximum"})
	equal(t, loaded.Plan, Plan{Goal: "Add search 🔎", Steps: []Step{{
		ID: "planner-step", Goal: "Plan queries", Scope: []string{"src/query/**"}, Forbid: []string{"src/query/old.js"},
		Checks: []Check{{Run: "git diff --check $BELAY_BASE"}, {Run: "npm test"}}, Done: []string{"A query uses the index"}, Tests: TestsAsk,
	}, {
		ID: "page", Goal: "Show results", Scope: []string{"src/page/*"}, Checks: []Check{{Run: "npm test"}},
		Needs: []string{"planner-step"}, Tests: TestsAsk,
	}}})
	noticed(t, loaded, "tasks.risk", "budget.maxFullVerificationRuns", "execution.allowedModes", "checkpointPolicy")

	audit := mustParse(t, strings.Replace(source, "managed", "audit-only", 1))
	equal(t, audit.Plan.Steps[1].Human, true)
	noticed(t, audit, "audit-only")

	_, err := Parse("w.json", []byte(strings.Replace(source, "/v1", "/v2", 1)))
	refused(t, err, "w.json:2: schemaVersion cannot be")
}

func noticed(t *testing.T, loaded Loaded, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(loaded.Notices, "\n"), want) {
			t.Errorf("no notice names %q: %q", want, loaded.Notices)
		}
	}
}

func TestPlannerAnswerGivesEveryFault(t *testing.T) {
	_, err := ParseAnswer("g", []byte(`{"goal": "g", "steps": [{"id": "a", "goal": "g", "model": "big", "needs": ["z"], "scope": ["/x"]}]}`))
	refused(t, err, "step 1 sets model", "has no check", "unknown step", "outside the repository")
}

// FuzzParse checks that whatever is accepted is normalized and survives a trip through YAML.
func FuzzParse(f *testing.F) {
	for _, path := range []string{"testdata/phases.yaml", "testdata/workflow.json", "../../examples/parallel-refactor.yaml"} {
		f.Add(contents(f, path))
	}
	f.Fuzz(func(t *testing.T, source string) {
		loaded, err := Parse("plan", []byte(source))
		if err != nil {
			refused(t, err, "plan")
			return
		}
		equal(t, mustParse(t, string(loaded.Plan.YAML())).Plan, loaded.Plan)
	})
}

func FuzzTextSurvivesYAML(f *testing.F) {
	for _, seed := range []string{"null", "<<", "a: b", "! x", "a\n\tb\n\n c", "a\u2028b", "a\u0085 b", "\uFEFFa", "a \nb", "~", "\x1b[0m", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		p := Plan{Goal: s, Steps: []Step{{ID: "1", Goal: s, Scope: []string{"**/a"}, Done: []string{s}, Checks: []Check{{Run: "! true", Timeout: 5}}}}}
		if p.Normalize() == nil {
			equal(t, mustParse(t, string(p.YAML())).Plan, p)
		}
	})
}
