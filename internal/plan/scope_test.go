package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/detect"
)

const protectedFile = "protected file: list its exact path in --scope"

func TestRefuses(t *testing.T) {
	scope := NewScope(Step{
		Scope:  []string{"src", "docs/*.md", "app/[id].tsx", "Makefile", ".codex", ".agents/skill.md", "ci", "src/keys/a.txt"},
		Forbid: []string{"src/old", "*.sql"},
		Checks: []Check{{Run: "sh ci/check.sh"}},
		Tests:  TestsAddOnly,
	}, []Check{{Run: "cd src && ./final.sh"}}, []string{"src/keys"})
	for path, want := range map[string]string{
		"src/a.go": "", "src/-é x.go": "", "docs/a.md": "", "app/[id].tsx": "", "Makefile": "", ".agents/skill.md": "",
		"src/older/a.go": "", "ci/other.sh": "", "src/keys/a.txt": "",
		"src2/a.go": "outside the scope", "docs/a/b.md": "outside the scope", "app/i.tsx": "outside the scope",
		"src/.Git/config": "outside the scope",
		"src/old/a.go":    "forbidden", "src/db/a.sql": "forbidden",
		"src/Makefile": protectedFile, "src/x/agents.MD": protectedFile, ".codex/config.toml": protectedFile, "src/.Agents/a": protectedFile,
		"src/.gitignore": protectedFile, "src/conftest.py": protectedFile, "src/jest.config.ts": protectedFile, "src/.github/workflows/a.yml": protectedFile,
		"ci/check.sh": protectedFile, "src/final.sh": protectedFile, "src/Keys/b.txt": protectedFile,
		"src/a_test.go": "existing tests are frozen",
	} {
		if got := scope.Refuses(path, true); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	equal(t, scope.Refuses("src/a_test.go", false), "")
	never := NewScope(Step{Scope: []string{".", "a_test.go"}, Tests: TestsNever}, nil, nil)
	equal(t, never.Refuses("a_test.go", false), "tests may not change")
}

func TestScriptsThatACheckRuns(t *testing.T) {
	for command, want := range map[string]string{
		"./test.sh a/b": "test.sh",
		"CI=1 timeout 5m env A=b bash -euo pipefail ci/x.sh arg": "ci/x.sh",
		"cd a && (cd b && ./in.sh) && ../out.sh":                 "a/b/in.sh out.sh",
		"cd a; ./x; cd -; ./y":                                   "a/x y",
		`sh -c 'cd a && python3.12 -W error t.py'`:               "a/t.py",
		`. ./env.sh && node -r x "my script.js"`:                 "env.sh my script.js",
		`echo $(./version.sh) | sh`:                              "version.sh",
		"sh < a.sh; make -f ci.make; uv run b.py":                "a.sh ci.make b.py",
		`"$(git rev-parse --show-toplevel)/ci/x"`:                dynamic + "/ci/x",
		"if ./a; then deno run -A b.ts; fi":                      "a b.ts",
		"pytest tests/a.py; python -m unittest tests/a.py; node --test a.js; go test ./a/...; npx jest a/b.js; bun test a.ts": "",
		"uv run pytest a/b.py; npm run a/b; grep -q x a/b.sh; sh -n a.sh":                                                     "",
	} {
		if got := strings.Join(scripts(detect.Files{}, []Check{{Run: command}}), " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	equal(t, NewScope(Step{Checks: []Check{{Run: `"$ROOT/ci/x"`}}}, nil, nil).IsProtected("ci/x"), true)
}

func TestIsTest(t *testing.T) {
	for want, paths := range map[bool]string{
		true: "a_test.go testdata/x.json test_a.py a/tests/x.rs a.test.tsx a.spec.js __snapshots__/a spec/a_spec.rb " +
			"src/test/java/A.java ATest.kt App.Tests/A.cs AppTests/A.swift fixtures/a.yaml test.js test.sh src/androidTest/A.kt",
		false: "latest.go contest/a.go Latest.java attest.py docs/api-spec.md src/testing.go Testament.java PodSpec.java",
	} {
		for path := range strings.FieldsSeq(paths) {
			if IsTest(path) != want {
				t.Errorf("IsTest(%s) is not %v", path, want)
			}
		}
	}
}

func TestWithin(t *testing.T) {
	within := func(scope string) error {
		return Within([]string{"src/", "lib/**/*.go", "Makefile"}, Step{Scope: []string{scope}}, []Check{{Run: "src/t.sh"}}, []string{"src/keys"})
	}
	for _, scope := range []string{"src", "./src/a", "src/**/*.js", "lib/a/b.go", "lib/a/*.go", "Makefile"} {
		equal(t, within(scope), nil)
	}
	for _, scope := range []string{".", "**", "src/../x", "lib", "lib/*", "src*", "{src,x}"} {
		refused(t, within(scope), "not inside the approved scope")
	}
	for _, scope := range []string{"src/package.json", "src/t.sh", "src/keys/a", `src/\[a\]/Makefile`} {
		refused(t, within(scope), "is a protected file")
	}
}

func TestLinkEscapes(t *testing.T) {
	links := map[string]string{
		"a/in": "../b/file", "a/root": "..", "dangling": "nothing",
		"a/out": "../../x", "abs": "/etc", "hooks": ".git/hooks", "chain": "a/root/..", "loop": "loop", "win": `..\x`,
	}
	target := func(path string) (string, bool) { to, ok := links[path]; return to, ok }
	for path := range links {
		if got, want := LinkEscapes(path, target), path != "a/in" && path != "a/root" && path != "dangling"; got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestFlagsAreRelativeToTheDirectory(t *testing.T) {
	root, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	equal(t, os.Symlink(root, link), nil)
	p, err := FromFlags(Flags{
		Goal: "Fix it", Prefix: "a/b c/", Root: root,
		Scope:  []string{".", "../x/*.go", root + "/abs", link + "/linked", ":/top"},
		Forbid: []string{"*.sql"},
		Checks: []string{"./t.sh", "a || b"},
	})
	equal(t, err, nil)
	equal(t, p.Steps, []Step{{
		ID: "change", Goal: "Fix it", Scope: []string{"a/b c", "a/x/*.go", "abs", "linked", "top"}, Forbid: []string{"a/b c/**/*.sql"},
		Checks: []Check{{Run: "cd 'a/b c' && ./t.sh"}, {Run: "cd 'a/b c' || exit; a || b"}},
	}})
	equal(t, NewScope(p.Steps[0], nil, nil).Refuses("a/b c/t.sh", true), protectedFile)

	for _, prefix := range []string{"app/[id]/", "we[ir]d/", "open[/"} {
		scope, err := Rebase(prefix, root, []string{"*.ts", "Makefile"})
		equal(t, err, nil)
		rules := NewScope(Step{Scope: scope}, nil, nil)
		equal(t, rules.Refuses(prefix+"a.ts", true)+rules.Refuses(prefix+"Makefile", true)+rules.Refuses("weid/a.ts", true), "outside the scope")
	}
	for _, outside := range []string{"../../..", root + "/..", root + "x"} {
		_, err = Rebase("a/b/", root, []string{outside})
		refused(t, err, "outside the repository")
	}
	_, err = FromFlags(Flags{Goal: "g", Scope: []string{"a"}})
	refused(t, err, "--check")
	_, err = FromFlags(Flags{Goal: "g", Prefix: "a/", Scope: []string{"a"}, Checks: []string{" "}})
	refused(t, err, "runs nothing")
}
