package detect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWhichDirectoriesAreSetUp(t *testing.T) {
	plain := tree{
		"web/package.json": app, "web/package-lock.json": "", "web/src/a.js": "",
		"api/requirements.txt": "a", "api/tests/test_a.py": "",
		"my tool's/go.mod": "", "my tool's/go.sum": "a",
		"docs/requirements.txt": "a", "examples/app/package.json": app, "web/test/fixtures/a/package.json": app,
	}
	workspaces := tree{
		"package.json": app, "pnpm-workspace.yaml": "packages: [packages/*, '!packages/own']", "packages/a/package.json": app, "packages/own/package.json": app,
		"go.work": "use (\n\t./a\n)", "a/go.mod": "", "a/go.sum": "a", "b/go.mod": "", "b/go.sum": "a",
		"Cargo.toml": "[workspace]\nmembers = ['crates/*']", "crates/a/Cargo.toml": "[dependencies]",
	}
	for _, c := range []struct {
		files              tree
		scope, check, want string
	}{
		{plain, "web/src/**", "true", "web"},
		{plain, ".", "true", "api, my tool's, web"},
		{plain, "README.md", "true", ""},
		{plain, "README.md", "cd web && npm test", "web"},
		{plain, "README.md", "npm --prefix=web test", "web"},
		{plain, "README.md", "(cd web/src && true); make -Capi", "api, web"},
		{plain, "README.md", `go -C "my tool's" test ./...`, "my tool's"},
		{plain, "README.md", "pytest api/tests/test_a.py::test_a", "api"},
		{plain, "README.md", "bash -ec 'cd web; cd ../api'", "api, web"},
		{plain, "README.md", "cd ../web; cd /web; cd $web; (", ""},
		{plain, "web/test/fixtures/a", "node examples/app/a.js", "web"},
		{plain, "README.md", "cd examples/app && npm test", "examples/app"},
		{workspaces, ".", "true", "., ., ."},
		{workspaces, "packages/a", "go test ./a/... && cd crates/a", "., ., ."},
		{workspaces, "packages/own", "go -C b test", "., ., ., b, packages/own"},
	} {
		var dirs []string
		for _, p := range Find(Dir(write(t, t.TempDir(), c.files)), Usage{[]string{c.scope}, []string{c.check}}).list {
			if p.setup != "" {
				dirs = append(dirs, p.dir)
			}
		}
		if got := strings.Join(dirs, ", "); got != c.want {
			t.Errorf("scope %q, check %q: got %q, want %q", c.scope, c.check, got, c.want)
		}
	}
}

func TestDirectoriesAreQuoted(t *testing.T) {
	found := Find(Dir(write(t, t.TempDir(), tree{"-a $b's/Cargo.toml": "[dependencies]"})), Usage{})
	const cd = `cd './-a $b'\''s' && `
	if setup, download := found.Setup()[0], found.Downloads()[0].Run; !strings.HasPrefix(setup, cd) || !strings.HasPrefix(download, cd) {
		t.Errorf("got %q and %q", setup, download)
	}
}

func TestLocalDependencies(t *testing.T) {
	top := write(t, t.TempDir(), tree{
		"repo/go.mod":             "module a\ngo 1.99\nreplace (\n\tb => ../b\n\tx => example.test/x v1.0.0\n\tup => ../\n\tgone => ../gone\n)\nreplace home => ../home\nreplace link => ../link",
		"repo/go.work":            "use .\nuse \"../work d\"",
		"repo/package.json":       `{"workspaces": ["p/*"], "dependencies": {"keys": "file:../keys", "tar": "../tar.tgz"}}`,
		"repo/p/one/package.json": `{"devDependencies": {"js": "link:../../../js"}}`,
		"repo/Cargo.toml":         "[dependencies]\ncrate = { path = '../crate' }\n# unused = { path = '../unused' }",
		"repo/requirements.txt":   "-r more.txt", "repo/more.txt": "-e ../py[test]\n-r requirements.txt",
		"repo/pyproject.toml": "[tool.uv.sources]\nuv = { path = '../uv', editable = true }",
		"repo/Gemfile":        "gem 'gem', path: '../gem'",

		"go.mod": "", "home/go.mod": "", "keys/id": "", "unused/Cargo.toml": "",
		"b/go.mod": "replace c => ../c", "c/go.mod": "replace b => ../b", "work d/go.mod": "", "js/package.json": "", "tar.tgz": "",
		"crate/Cargo.toml": "", "py/setup.py": "", "uv/pyproject.toml": "", "gem/gem.gemspec": "",
	})
	t.Setenv("HOME", filepath.Join(top, "home"))
	if err := os.Symlink("home", filepath.Join(top, "link")); err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(top, "repo")
	var want []string
	for _, name := range []string{"b", "c", "crate", "gem", "js", "py", "tar.tgz", "uv", "work d"} {
		want = append(want, filepath.Join(top, name))
	}
	if got := Find(Dir(root), Usage{}).LocalDependencies(root); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
