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
	"run.py":                  `run(["sh", "ci/lib.sh"]); load("src/price.sh", "tests/test_a.py", "ci/absent.sh", "run.py")`,
	"tox.ini":                 "commands = python {toxinidir}/tools/check.py",
	"src/price.sh":            "",
	"tests/test_a.py":         "",
}

func TestScriptsAreFollowed(t *testing.T) {
	const lint = "ci/deep.py ci/lib.sh ci/lint.sh ci/x.pl"
	for command, want := range map[string]string{
		"make -j 4":                    lint + " gen/x.sh rules.inc sub/run.sh tools/check.py",
		"make release":                 "release.sh rules.inc version.sh",
		"sh ci/lint.sh":                lint,
		"python run.py":                "ci/deep.py ci/lib.sh run.py",
		"tox -e lint":                  "tools/check.py",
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
			".yarn/releases/yarn-4.cjs mise.toml .lefthook.yml .lintstagedrc.json lint-staged.config.mjs " +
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
	_, err = Parse("plan", []byte(small+"checks: [{run: a, report: $OUT/x.xml}]\n"))
	refused(t, err, "no shell expands it")
}

func FuzzFollow(f *testing.F) {
	f.Add(project["Makefile"], project["package.json"], project["ci/lint.sh"])
	f.Fuzz(func(_ *testing.T, makefile, manifest, script string) {
		Calls(filesOf(map[string]string{"Makefile": makefile, "package.json": manifest, "ci/lint.sh": script}), "make; npm test; pnpm -r test; ci/lint.sh")
	})
}

var recipes = map[string]string{
	"justfile": "import 'extra.just'\nmod api\nset shell := ['bash', '-c']\nexport GO := 'go' # the compiler\nalias t := test\n\n" +
		"all: lint (test './x') && after\n\n# Run: the tests\n@test pkg='./...' *flags:\n    -{{GO}} test {{ pkg }} \\\n      {{flags}}\n\n" +
		"[working-directory: 'ci']\nlint:\n  #!/usr/bin/env bash\n  cd sub\n  ./lint.sh\npy:\n  #!/usr/bin/env python3\n  exit\nloop: loop\n  just loop\n",
	"extra.just":   "after:\n\tcd ci\n\t{{env('X')}} ./after.sh\n",
	"api/mod.just": "unit:\n  python3 run.py\n",
	"Taskfile.yml": "version: '3'\nincludes: {web: {taskfile: web, dir: web}}\nvars: {GO: go, RUN: '{{.GO}} test'}\ntasks:\n" +
		"  default: {deps: [lint], cmds: [{task: test, vars: {PKG: ./x}}, {defer: ./after.sh}]}\n  lint: ./ci/lint.sh\n" +
		"  test: {aliases: [t], cmd: '{{.RUN}} {{.PKG | default \"./...\"}} {{.CLI_ARGS}}'}\n  loop: [{task: loop}, task loop]\n",
	"web/Taskfile.yaml": "tasks:\n  unit: {dir: src, cmds: [node run.js, {task: ':lint'}]}\n",
	"package.json":      `{"workspaces": ["p/*"]}`,
	"p/a/package.json":  `{"scripts": {"lint": "eslint", "test": "vitest run"}}`,
}

func TestRecipesAreFollowed(t *testing.T) {
	for command, want := range map[string]string{
		"just":                              "cd sub; lint.sh; go test ./x; cd ci; after.sh | after.sh ci/sub/lint.sh extra.just",
		"cd api/deep && just -q t ./a -v":   "just -q t ./a -v; go test ./a -v | extra.just",
		"just GO=gotip py test":             "gotip test ./... | extra.just",
		"just api::unit":                    "python run.py | api/mod.just api/run.py extra.just",
		"just api unit":                     "python run.py | api/mod.just api/run.py extra.just",
		"just loop":                         "just loop | extra.just",
		"task":                              "lint.sh; go test ./x; after.sh | after.sh ci/lint.sh",
		"task -s t -- -run A":               "go test ./... -run A | ",
		"task web:unit":                     "node run.js; lint.sh | ci/lint.sh web/src/run.js",
		"task loop":                         "task loop | ",
		"turbo run lint a#test -- -u":       "eslint -u; vitest run -u | ",
		"true; conda run -n dev pytest -q":  "pytest -q | ",
		"true; mise x go@1 -- go test ./..": "go test ./.. | ",
	} {
		found := follow(filesOf(recipes), command)
		var calls []string
		for _, call := range found.calls[1:] {
			calls = append(calls, strings.Join(append([]string{call.Program}, call.Args...), " "))
		}
		files := slices.DeleteFunc(distinct(found.files), func(f string) bool { return hasProtectedName(strings.ToLower(f)) })
		slices.Sort(files)
		equal(t, command+": "+strings.Join(calls, "; ")+" | "+strings.Join(files, " "), command+": "+want)
	}
}

func FuzzRecipes(f *testing.F) {
	f.Add(recipes["justfile"], recipes["Taskfile.yml"])
	f.Fuzz(func(_ *testing.T, justfile, taskfile string) {
		Calls(filesOf(map[string]string{"justfile": justfile, "Taskfile.yml": taskfile}), "just; just t a; task; task t")
	})
}

func TestWhateverDecidesARecipesResultIsProtected(t *testing.T) {
	for _, c := range []struct{ command, file, content, protected string }{
		{"just t", "justfile", "import? 'local.just'\nt:\n  true\n", "local.just"},
		{"just t", "justfile", "run := justfile_directory() / 'ci/a.sh'\nt:\n  {{run}}\n", "ci/a.sh"},
		{"just t", "justfile", "dir := 'ci'\nt:\n  bash {{ dir / 'a' + '.sh' }}\n", "ci/a.sh"},
		{"task t", "Taskfile.yml", "includes: {l: {taskfile: local.yml, optional: true}}\ntasks: {t: 'true'}", "local.yml"},
		{"task t", "Taskfile.yml", "tasks: {t: {status: [./ci/a.sh]}}", "ci/a.sh"},
		{"task t", "Taskfile.yml", "tasks: {t: {preconditions: [{sh: ./ci/a.sh, msg: no}]}}", "ci/a.sh"},
		{"task t:unit", "Taskfile.yml", "tasks: {'t:*': ./ci/a.sh}", "ci/a.sh"},
		{"make t", "Makefile", "-include local.conf $(OBJECTS)\nt:\n\ttrue\n", "local.conf"},
	} {
		files := follow(filesOf(map[string]string{c.file: c.content}), c.command).files
		protects := func(file string) bool {
			return slices.ContainsFunc(files, func(script string) bool { return isScript(script, file) })
		}
		if !protects(c.protected) || protects("src/a.go") {
			t.Errorf("%q protects %q", c.content, files)
		}
	}
}
