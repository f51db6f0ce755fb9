package plan

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"belay/internal/detect"
)

func filesOf(contents map[string]string) detect.Files {
	tree := fstest.MapFS{}
	for name, content := range contents {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return detect.Files{Read: tree.ReadFile, Subdirs: func(dir string) (names []string) {
		entries, _ := fs.ReadDir(tree, dir)
		for _, entry := range entries {
			if entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
		return names
	}}
}

var project = map[string]string{
	"Makefile": "include rules.inc\nPY ?= python3\nLOOP = $(LOOP)\nall: check\ncheck: lint gen-x # both\n\t@$(PY) tools/check.py \\\n\t src\n" +
		"\t$(MAKE) -C sub unit\n\tpytest tests/test_a.py $(LOOP)\nlint: ; ./ci/lint.sh\ngen-%:\n\t-sh gen/$*.sh\nrelease: release\n\t./release.sh $(shell ./version.sh)\n",
	"rules.inc":    "",
	"sub/Makefile": "unit: run.sh\n\t./$<\n",
	"ci/lint.sh":   "#!/usr/bin/env bash\n. \"$(dirname \"$0\")/lib.sh\"\ncd \"$(dirname \"$0\")/..\"\n./ci/lint.sh\nperl ci/x.pl\n",
	"ci/lib.sh":    "python ci/deep.py; . src/price.sh; ./greet",
	"package.json": `{"workspaces": ["packages/*"], "scripts": {"pretest": "node pre.js", "test": "npm run unit && vitest run src/a.test.ts",
		"unit": "c8 node unit.js; npm test", "posttest": "run-s 'lint:*'", "lint:a": "tsx lint.ts src", "deploy": "node deploy.js"}}`,
	"packages/a/package.json": `{"scripts": {"test": "node run.js"}}`,
	"tools/check.py":          "",
}

func TestScriptsAreFollowed(t *testing.T) {
	const lint = "ci/deep.py ci/lib.sh ci/lint.sh ci/x.pl"
	for command, want := range map[string]string{
		"make -j 4":                    lint + " gen/x.sh rules.inc sub/run.sh tools/check.py",
		"make release":                 "release.sh rules.inc version.sh",
		"sh ci/lint.sh":                lint,
		"npm test":                     "lint.ts pre.js unit.js",
		"cd ci && yarn deploy":         "deploy.js",
		"pnpm -r test":                 "packages/a/run.js",
		"npm --prefix packages/a test": "packages/a/run.js",
		"pnpm tsx x.ts; bun test":      "x.ts",
	} {
		got := slices.DeleteFunc(scripts(filesOf(project), []Check{{Run: command}}), func(f string) bool { return hasProtectedName(strings.ToLower(f)) })
		slices.Sort(got)
		equal(t, command+": "+strings.Join(got, " "), command+": "+want)
	}
}

func TestCoveredPrograms(t *testing.T) {
	step := Step{Scope: []string{"tools", "sub", "ci/lint.sh"}, Checks: []Check{{Run: "make check"}}}
	equal(t, CoveredPrograms(filesOf(project), step, nil), []CoveredProgram{{Path: "tools/check.py", Check: "make check"}})
	equal(t, NewScopeIn(filesOf(project), step, nil, nil).Refuses("tools/check.py", true), protectedFile)
}

func TestConfigurationIsProtectedAndFixturesAreNot(t *testing.T) {
	for want, paths := range map[bool]string{
		true: "tsconfig.base.json a/vitest.setup.js .pylintrc jest.e2e.config.ts .prettierignore .rubocop.yml src/setupTests.ts " +
			"tests/fixtures/conftest.py .github/actions/fixtures/a.yml",
		false: "tests/fixtures/p/package.json a/testdata/go.mod testdata/.github/workflows/a.yml src/config.ts src/app.config.ts " +
			"tsconfig.ts eslint-config.test.js src/jest.ts coverage.go setup.py",
	} {
		for path := range strings.FieldsSeq(paths) {
			if NewScope(Step{}, nil, nil).IsProtected(path) != want {
				t.Errorf("IsProtected(%s) is not %v", path, want)
			}
		}
	}
}

func TestReportKey(t *testing.T) {
	p := mustParse(t, small+"checks: [{run: a, report: ./out/*.xml}]\n").Plan
	equal(t, p.Checks, []Check{{Run: "a", Report: "out/*.xml"}})
	equal(t, mustParse(t, string(p.YAML())).Plan, p)
	_, err := Parse("plan", []byte(small+"checks: [{run: a, report: ../x.xml}]\n"))
	refused(t, err, "report path")
}

func FuzzFollow(f *testing.F) {
	f.Add(project["Makefile"], project["package.json"], project["ci/lint.sh"])
	f.Fuzz(func(_ *testing.T, makefile, manifest, script string) {
		Calls(filesOf(map[string]string{"Makefile": makefile, "package.json": manifest, "ci/lint.sh": script}), "make; npm test; pnpm -r test; ci/lint.sh")
	})
}
