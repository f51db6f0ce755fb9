package testreport

import (
	"reflect"
	"strings"
	"testing"

	"belay/internal/detect"
)

func TestStartsRunner(t *testing.T) {
	for command, want := range map[string]bool{
		"go test ./...": true, "cd web && npx vitest run": true, "python3 -m unittest": true, "node --test": true, "cargo test": true,
		"go vet ./...": false, "node build.js": false, "grep -q test file": false, "python3 -m build": false,
	} {
		if got := StartsRunner(command, detect.Files{}); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}

func TestHidesFailures(t *testing.T) {
	report := Report{Groups: []Group{{Location: Location{Runner: Go, Path: "a"}, Failed: []string{"TestOld"}}}}
	for command, want := range map[string]string{
		"go test ./...":                  "",
		"go vet ./... && go test ./...":  "",
		"pytest -q | tail -5":            "",
		"cargo test --no-fail-fast":      "",
		"go test ./... && golangci-lint": "golangci-lint",
		"go test ./a && go test ./b":     "several test runners",
		"go test -failfast ./...":        "-failfast",
		"pytest -xq":                     "-xq",
		"jest --bail=1":                  "--bail=1",
		"cargo test":                     "--no-fail-fast",
		"npx ava --tap":                  "",
		"npx ava --tap && npx xo":        "xo",
		"ava --tap --fail-fast":          "--fail-fast",
		"ava --tap && pytest":            "several test runners",
	} {
		if got := HidesFailures(command, detect.Files{}, report); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestTriesThatNameOnlyFailures(t *testing.T) {
	at := Location{Runner: Go, Path: "a"}
	first := Report{Groups: []Group{{Location: at, Passed: []string{"Good", "Late"}, Failed: []string{"Bad", "Flaky"}}}}
	second := Report{Groups: []Group{{Location: at, Failed: []string{"Bad", "Late"}, Partial: true}}}
	want := Group{Location: at, Passed: []string{"Good", "Flaky"}, Failed: []string{"Bad", "Late"}}
	if got := first.WithVerdicts(second).Groups; !reflect.DeepEqual(got, []Group{want}) {
		t.Errorf("WithVerdicts gave %+v", got)
	}
	want = Group{Location: at, Passed: []string{"Good", "Late", "Flaky"}, Failed: []string{"Bad"}}
	if got := first.Confirmed(second).Groups; !reflect.DeepEqual(got, []Group{want}) {
		t.Errorf("Confirmed gave %+v", got)
	}
}
