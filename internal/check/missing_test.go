package check

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestMissing(t *testing.T) {
	s := &world{T: t}
	s.policy.Dir = t.TempDir()
	bin := filepath.Dir(s.write(filepath.Join(t.TempDir(), "go"), ""))
	s.write("node_modules/.bin/jest", "")
	env := []string{"PATH=" + bin + string(filepath.ListSeparator) + "node_modules/.bin"}
	for command, want := range map[string]string{
		"go test ./... && jest":                        "",
		"cd sub && CI=1 pytest -q | tee log; pytest":   "pytest tee",
		"test -z \"$(gofmt -l .)\"":                    "gofmt",
		"env A=1 ruff; exec mypy":                      "ruff mypy",
		"./test.sh; scripts/new.sh; $RUNNER; ~/bin/x":  "",
		s.policy.Dir + "/new.sh; /no/such/program":     "/no/such/program",
		"f() { go vet; }; f; [ -f x ]; [[ -f x ]]; :":  "",
		"ruff || flake8; if ruff; then mypy; fi; tsc":  "tsc",
		"command -v ruff && ruff":                      "",
		"tsc; . .venv/bin/activate && pytest":          "tsc",
		"if true; then source env.sh; fi; pytest":      "",
		"PATH=bin:$PATH pytest; env PATH=bin ruff; cc": "cc",
		"export PATH=bin:$PATH; pytest":                "",
		"pytest 'unclosed":                             "",
	} {
		if got := strings.Join(Missing(command, s.policy.Dir, env), " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
