package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"belay/internal/problem"
)

// place is a user's home and a repository, with none of the machine's own settings.
type place struct {
	*testing.T
	home, root, user, repo string
}

func newPlace(t *testing.T) place {
	p := place{T: t, home: t.TempDir(), root: t.TempDir()}
	t.Setenv("HOME", p.home)
	t.Setenv("XDG_CONFIG_HOME", p.home)
	for _, k := range new(Settings).keys() {
		for _, name := range k.env {
			t.Setenv(name, "")
		}
	}
	p.user, p.repo = filepath.Join(p.home, "belay", "config.toml"), RepoFile(p.root)
	p.ok(os.Mkdir(filepath.Dir(p.user), 0o700))
	return p
}

func (p place) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p place) write(file, content string) { p.ok(os.WriteFile(file, []byte(content), 0o600)) }

func (p place) read(file string) string {
	data, err := os.ReadFile(file)
	p.ok(err)
	return string(data)
}

func (p place) load() Settings {
	p.Helper()
	s, err := Load(p.where())
	p.ok(err)
	return s
}

func (p place) equal(got, want any) {
	p.Helper()
	if !reflect.DeepEqual(got, want) {
		p.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func (p place) refused(want string) {
	p.Helper()
	if _, err := Load(p.where()); problem.KindOf(err) != problem.Usage || !strings.Contains(err.Error(), want) {
		p.Errorf("got %v\nwant a usage error with %q", err, want)
	}
}

func TestEachLayerOverridesTheOneBefore(t *testing.T) {
	p := newPlace(t)
	worker := func(model, source string) {
		t.Helper()
		value, err := Get(p.where(), "models.worker")
		p.ok(err)
		p.equal(value, Value{"models.worker.model", model, source})
		p.equal(p.load().Models.Worker.Name, model)
	}
	p.equal(p.load(), defaults())
	worker("", "default")
	p.write(p.user, "checks = ['a']\nsigning_key = '~/key'\n[models.worker]\nmodel = 'user'\neffort = 'High'")
	worker("user", p.user)
	p.write(p.repo, "checks = 'b'\nsetup = []\nmodels = {worker = 'repo'}")
	worker("repo", p.repo)
	t.Setenv("BELAY_MODEL", "any")
	worker("any", "BELAY_MODEL")
	t.Setenv("BELAY_WORKER_MODEL", "own")
	worker("own", "BELAY_WORKER_MODEL")

	s := p.load()
	p.equal(s.Models.Worker.Effort, "high")
	p.equal(s.Models.Reviewer.Name, "any")
	p.equal(s.Checks, []string{"b"})
	p.equal(s.Setup, []string{}) // set and empty, so belay proposes nothing
	p.equal(s.SigningKey, filepath.Join(p.home, "key"))
	t.Setenv("BELAY_PROFILE", "huge")
	p.refused("unset BELAY_PROFILE")
}

func TestARepositoryCannotLoosenAnything(t *testing.T) {
	p := newPlace(t)
	// Written out, so that a new key is the user's alone until someone decides otherwise.
	open := []string{"checks", "setup", "copy", "protected", "sensitive", "required", "allow", "format", "commit", "review", "models", "prewalk"}
	for _, name := range Keys() {
		if group, _, _ := strings.Cut(name, "."); slices.Contains(open, group) {
			continue
		}
		p.write(p.repo, "\n"+name+" = 'true'")
		p.refused("belay.toml:2: a repository cannot set " + name)
		if err := Set(p.repo, name, []string{"true"}); err == nil || !strings.Contains(err.Error(), "a repository cannot set") {
			t.Errorf("setting %s in belay.toml gave %v", name, err)
		}
	}
	for _, spelling := range []string{"[sandbox]\noff = true", "sandbox = {off = true}", `"sandbox.off" = true`, "[[sandbox]]\n\"\\u006fff\" = true"} {
		p.write(p.repo, spelling)
		p.refused("a repository cannot set sandbox.off")
	}
	for content, want := range map[string]string{
		"[Sandbox]\nOff = true":     "unknown setting",
		"policy = 'full-authority'": "belay policy set",
		"copy = ['../secret']":      "outside the repository",
		"copy = ['~/.ssh']":         "outside the repository",
		"copy = ['/etc/passwd']":    "outside the repository",
		"copy = ['.git/config']":    "git's own",
	} {
		p.write(p.repo, content)
		p.refused(want)
	}

	p.write(p.user, "protected = ['deploy']\nsensitive = ['pay']")
	p.write(p.repo, "protected = []\nsensitive = ['auth', 'pay']")
	p.equal(p.load().Protected, []string{"deploy"})
	p.equal(p.load().Sensitive, []string{"pay", "auth"})

	p.ok(os.Remove(p.repo))
	p.ok(os.Symlink(p.user, p.repo))
	p.refused("cannot read the settings")
}

func TestBadFilesAreRefusedWithTheirLine(t *testing.T) {
	p := newPlace(t)
	for content, want := range map[string]string{
		"\nchecks = [":                   "config.toml:2: not valid TOML",
		"\nchekcs = []":                  `config.toml:2: unknown setting "chekcs"; did you mean "checks"?`,
		"[sandbox]\nchecks = ['a']":      "checks goes above the first [section]",
		"profile =\u00a0'economy'":       "config.toml:1: not valid TOML: there is a no-break space",
		"checks = [1]":                   "only text in quotes",
		"profile = 'ecnomy'":             `did you mean "economy"?`,
		"codex = 'bin/codex'":            "not a full path",
		"sandbox.off = 'perhaps'":        "takes true or false",
		"sandbox.pass_env = ['A=1']":     "not a variable's name",
		"prewalk.nudges = -1":            "from 0 to 100",
		strings.Repeat("#", maxFile+1):   "larger than 256 KiB",
		"a=" + strings.Repeat("[", 2e5):  "not valid TOML",
		"codex = 'a'\n\ncodex = 'b'":     "config.toml:3: ",
		"models.worker = ['one', 'two']": "takes one value",
	} {
		p.write(p.user, content)
		p.refused(want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	p := newPlace(t)
	const plain = "checks = ['make é']\n\n[models]\nworker = 'm'\n"
	p.write(p.repo, plain)
	want := p.load()
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(plain)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, content := range []string{"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), string(wide)} {
		p.write(p.repo, content)
		p.equal(p.load(), want)
	}
}

func TestTheManualNamesEverySettingAndVariable(t *testing.T) {
	p := newPlace(t)
	manual := p.read("../../docs/settings.md")
	for _, k := range new(Settings).keys() {
		if strings.HasPrefix(k.name, "models.") {
			continue // given once for all roles
		}
		for _, name := range append(k.env, k.name) {
			if !strings.Contains(manual, fmt.Sprintf("`%s`", name)) {
				t.Errorf("docs/settings.md lacks %s", name)
			}
		}
	}
}

func (p place) where() Repo { return Repo{Root: p.root, CommonDir: filepath.Join(p.root, ".git")} }
