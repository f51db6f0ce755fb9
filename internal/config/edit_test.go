package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSetLeavesTheRestOfTheFile(t *testing.T) {
	p := newPlace(t)
	for _, c := range []struct{ before, name, value, after string }{
		{"", "profile", "economy", "profile = \"economy\"\n"},
		{"# mine\nprofile = 'maximum' # why\n", "profile", "economy", "# mine\nprofile = \"economy\" # why\n"},
		{"# box\n[sandbox]\noff = true", "checks", `echo "a\b"`, "checks = [\"echo \\\"a\\\\b\\\"\"]\n\n# box\n[sandbox]\noff = true"},
		{"", "setup", "[]", "setup = []\n"},
		{"", "setup", `['a', "b"]`, "setup = [\"a\", \"b\"]\n"},
		{"", "setup", "[ -f a ]", "setup = [\"[ -f a ]\"]\n"},
		{"codex = 'c'\r\n", "sandbox.deny", "~/x", "codex = 'c'\r\n\r\n[sandbox]\r\ndeny = [\"~/x\"]\r\n"},
		{"[models]\nworker = 'w'\n", "models.worker.effort", "low", "[models]\nworker.model = 'w'\nworker.effort = \"low\"\n"},
		{"sandbox = {off = true}\n", "sandbox.unix_sockets", "true", "sandbox.off = true\nsandbox.unix_sockets = true\n"},
		{"checks = [\n 'a',\n 'b',\n]\ncodex = 'c'\n", "checks", "x", "checks = [\"x\"]\ncodex = 'c'\n"},
	} {
		p.write(p.user, c.before)
		p.ok(Set(p.user, c.name, []string{c.value}))
		p.equal(p.read(p.user), c.after)
		p.load()
	}
}

func TestUnsetMendsAFileThatIsRefused(t *testing.T) {
	p := newPlace(t)
	p.write(p.repo, "# ours\nchecks = ['a']\ncodex = 'x'\nsetup = ['b']\n")
	p.ok(Unset(p.repo, "codex"))
	p.equal(p.read(p.repo), "# ours\nchecks = ['a']\nsetup = ['b']\n")
	if Unset(p.repo, "chekcs") == nil || Set(p.user, "profile", []string{"huge"}) == nil {
		t.Error("a misspelled key or a bad value was accepted")
	}
}

func TestSetWritesThroughALink(t *testing.T) {
	p := newPlace(t)
	dotfile := filepath.Join(p.home, "dotfile")
	p.write(dotfile, "")
	p.ok(os.Symlink(dotfile, p.user))
	p.ok(Set(p.user, "backend", []string{"exec"}))
	p.equal(p.read(dotfile), "backend = \"exec\"\n")
}

func TestInit(t *testing.T) {
	p := newPlace(t)
	p.ok(Init(p.root, []string{`go test "./..."`}))
	if Init(p.root, nil) == nil {
		t.Error("a second init replaced the file")
	}
	p.equal(p.load().Checks, []string{`go test "./..."`})
	p.equal(p.load().Setup, []string(nil))
}
