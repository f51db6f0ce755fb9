package workflow

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		same(t, os.WriteFile(path, []byte(got), 0o600), "<nil>")
	}
	if want, _ := os.ReadFile(path); normalizeSource(string(want)) != got {
		t.Errorf("%s differs (rewrite it with -update); got:\n%s", path, got)
	}
}

func builtIn(t *testing.T, name string) Script {
	t.Helper()
	script, err := Find("", name)
	if err != nil {
		t.Fatal(err)
	}
	return script
}

func claim(file string, line int, summary string) string {
	return fmt.Sprintf(`{"file": %q, "line": %d, "summary": %q, "severity": "medium"}`, file, line, summary)
}

// sweepModel has every finder make the same claims. What verifiers say of each is in its summary.
func sweepModel(_ context.Context, call AgentCall) (string, error) {
	has := func(s string) bool { return strings.Contains(call.Prompt, s) }
	switch {
	case call.Phase == "survey":
		return `{"areas": ["core: src"]}`, nil
	case call.Phase == "find":
		return `{"findings": [` + strings.Join([]string{
			claim("src/a.go", 3, "Real race"), claim("./src/a.go", 4, "The race in other words"), claim("src/b.go", 5, "Real leak"),
			claim("src/c.go", 1, "Wrong one"), claim("src/d.go", 1, "Wrong two"), claim("src/e.go", 1, "Its verifier fails"),
			claim("src/f.go", 51, "Past the last line"), claim("src/g.go", 1, "Disputed by a second verifier"),
		}, ",") + `]}`, nil
	case call.Phase == "merge":
		ids, err := json.Marshal(append(regexp.MustCompile(`f-[0-9a-f]{6}`).FindAllString(call.Prompt, -1), "invented"))
		return `{"groups": [` + string(ids) + `]}`, err
	case has("verifier fails"):
		return "", &Failed{Reason: "no valid answer"}
	case has("Wrong "), has("Disputed") && strings.HasPrefix(call.ID, "intent"):
		return `{"verdict": "refuted", "reason": "The caller checks."}`, nil
	case has("Real race"):
		return `{"verdict": "confirmed", "reason": "Traced.", "severity": "high", "file": "src/a.go", "line": 7, "paths": ["src/a_test.go"]}`, nil
	}
	return `{"verdict": "confirmed", "reason": "Traced."}`, nil
}

func TestBuiltIns(t *testing.T) {
	for name, args := range map[string]string{
		"bug-sweep": "", "bug-sweep-deep": "", "security-auth-review": "",
		"release-diff-review": `{"range": "v1.0"}`, "fix-sweep": `{"areas": ["auth", "billing"]}`,
	} {
		t.Run(name, func(t *testing.T) {
			meta, err := Inspect(t.Context(), builtIn(t, name), json.RawMessage(args))
			same(t, fmt.Sprint(err, meta.Notices, meta.Writes), fmt.Sprint("<nil> [] ", name == "fix-sweep"))
			h := &fakeHost{answer: sweepModel, step: func(call StepCall) error {
				if strings.Contains(call.Step.Goal, "leak") {
					return &Failed{Reason: "the checks failed 4 times"}
				}
				return nil
			}}
			report := h.report(t, builtIn(t, name), args)
			var calls []string
			for _, call := range h.agents {
				calls = append(calls, fmt.Sprintf("agent %s: %s\n", call.Phase, call.ID))
				if strings.Contains(call.Prompt, "{{") || strings.Contains(call.Prompt, "undefined") {
					t.Errorf("a gap in the prompt:\n%s", call.Prompt)
				}
			}
			for _, call := range h.steps {
				calls = append(calls, fmt.Sprintf("step %s: scope %v, prove %v\n", call.ID, slices.Concat(call.Step.Scope, call.Likely), call.Step.Prove))
			}
			slices.Sort(calls)
			golden(t, name+".golden", strings.Join(calls, "")+"\n"+string(report.Markdown()))

			h.run(t, builtIn(t, name), args)
			for _, call := range h.agents {
				if !strings.Contains(call.Prompt, "verifier fails") {
					t.Errorf("a second pass repeated %s", call.ID)
				}
			}
		})
	}
}

func TestSweepVerifiesEveryFinding(t *testing.T) {
	h := &fakeHost{answer: func(_ context.Context, call AgentCall) (string, error) {
		if call.Phase != "find" {
			return `{"verdict": "confirmed", "reason": "Traced."}`, nil
		}
		var claims []string
		for i := range 50 {
			claims = append(claims, claim(fmt.Sprint("src/", call.ID, i), 1, "bug"))
		}
		return `{"findings": [` + strings.Join(claims, ",") + `]}`, nil
	}}
	same(t, h.report(t, builtIn(t, "bug-sweep"), "").Summary(), "200 confirmed, 0 refuted, 0 unverified")

	result, err := Run(t.Context(), builtIn(t, "bug-sweep"), nil, Limits{Agents: 14}, h)
	report, _ := NewReport("w", result)
	same(t, fmt.Sprint(report.Summary(), err), "10 confirmed, 0 refuted, 190 unverified<nil>")
}

func TestBuiltInsRefuseBadArguments(t *testing.T) {
	for _, c := range [][3]string{
		{"bug-sweep", `{"area": ["a"]}`, `did you mean "areas"?`},
		{"bug-sweep", `{"areas": "a"}`, "areas must be a list"},
		{"bug-sweep", `["a"]`, "--args must be an object"},
		{"release-diff-review", `{"range": "a; rm -r ."}`, "must look like"},
		{"release-diff-review", `{"range": "--output=x"}`, "must look like"},
	} {
		_, err := Inspect(t.Context(), builtIn(t, c[0]), json.RawMessage(c[1]))
		mentions(t, err, c[2])
	}
}
