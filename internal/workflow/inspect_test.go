package workflow

import (
	"encoding/json"
	"fmt"
	"testing"
)

const example = `export const meta = {description: "d", scope: ["./src/"], checks: ["make", {run: "lint", timeout: 5}], maxAgents: 50}
phase("find")
const found = await parallel(args.areas.map(a => () => agent("Audit " + a, {label: a})))
phase("fix")
await pipeline(found, f => agent("Confirm " + f, {model: "m"}), said => said == "yes" && step({goal: said}))`

func TestInspect(t *testing.T) {
	meta, err := Inspect(t.Context(), inline(example), json.RawMessage(`{"areas": ["x", "y"]}`))
	same(t, err, "<nil>")
	same(t, meta.Phases, "[{find find [{x x  } {y y  }] false false} {fix fix [] false true}]")
	same(t, fmt.Sprint(meta.Scope, meta.Checks, meta.Writes, meta.Models, meta.MostAgents()), "[src] [{make 0 } {lint 5 }] true [m] 50")
	same(t, ModelMap{"find:x": "a", "fix": "b", "fnd": "c"}.Unmatched(meta), "[fnd]")

	meta, err = Inspect(t.Context(), inline(example), nil)
	same(t, fmt.Sprint(err, meta.MissingArgs, len(meta.Notices)), "<nil> [areas] 1")
	_, err = Inspect(t.Context(), inline(example), json.RawMessage(`{"area": []}`))
	mentions(t, err, "test.js:3: TypeError")
	_, err = Inspect(t.Context(), inline(example), json.RawMessage(`{areas}`))
	mentions(t, err, "--args must be JSON")
}

func TestWritesIsAboutCodeOnly(t *testing.T) {
	for source, want := range map[string]string{
		"await agent(`List the step(s)`) // step({})": "false",
		"[].step?.(); const o = {}; if (0) o.step(1)": "false",
		"if (args.fix) await step ({goal: 'g'})":      "true",
		"const change = step; change({goal: 'g'})":    "true",
	} {
		meta, err := Inspect(t.Context(), inline(source), nil)
		same(t, fmt.Sprint(source, err, meta.Writes), fmt.Sprint(source, "<nil> ", want))
	}
}

func TestPlaceholdersRefuseNoSoundScript(t *testing.T) {
	for _, source := range []string{`while (await agent("Done?") != "yes");`, `JSON.parse(await agent("a"))`, `if (await agent("a") == "yes") agent("b")`} {
		meta, err := Inspect(t.Context(), inline(source), nil)
		same(t, fmt.Sprint(err, meta.MostAgents()), "<nil> 1000")
	}
	_, err := Inspect(t.Context(), inline("await agent('a')\nawait agent('b', {modle: 'm'})"), nil)
	mentions(t, err, "test.js:2:")
}

func TestModelPrecedence(t *testing.T) {
	call := Call{ID: "verify-claim", Label: "Claim", Phase: "verify"}
	for given, want := range map[string]string{
		"verify=p, Claim=a, verify:Claim=both": "both",
		`{"verify": "p", "Claim": "a"}`:        "a",
		"verify=p":                             "p",
		"find=p":                               "caller",
	} {
		m, err := ParseModelMap(given)
		same(t, fmt.Sprint(m.Choose(call, "caller", "script"), err), want+"<nil>")
	}
	same(t, ModelMap(nil).Choose(call, "", "script"), "script")
	for _, bad := range []string{"find", "=m", `{"find": 1}`} {
		_, err := ParseModelMap(bad)
		mentions(t, err, "must look like")
	}
}
