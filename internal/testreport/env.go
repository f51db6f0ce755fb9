package testreport

import (
	"slices"
	"strconv"
	"strings"

	"belay/internal/detect"
	"belay/internal/plan"
)

// Env gives the variables, as NAME=value, that make a command's runners name every test. They
// replace those of the same name in environ. The Makefiles and scripts that the command calls are
// read from base, which may be the zero value. Nothing is set for a runner that the command is not
// seen to start, whose output it captures, or whose verbosity is already chosen.
func Env(command string, environ []string, base detect.Files) []string {
	var goTests, pytests []plan.Call
	for _, call := range plan.Calls(base, command) {
		switch runnerOf(call) {
		case Go:
			goTests = append(goTests, call)
		case Pytest:
			pytests = append(pytests, call)
		}
	}
	var extra []string
	add := func(name string, calls []plan.Call, option string, conflicts ...string) {
		current := lookup(environ, name)
		words := strings.Fields(current)
		for _, call := range calls {
			if call.Captured {
				return
			}
			words = append(words, call.Args...)
		}
		if len(calls) > 0 && !slices.ContainsFunc(words, func(word string) bool {
			word, _, _ = strings.Cut(word, "=")
			return slices.Contains(conflicts, word)
		}) {
			extra = append(extra, name+"="+strings.TrimSpace(current+" "+option))
		}
	}
	// Only `go test` knows -test.v, whereas -v would also make `go build` and `go vet` print.
	add("GOFLAGS", goTests, "-test.v=true", "-json", "--json", "-test.v", "-c", "-bench", "-fuzz")
	// pytest reads its configuration, then this variable, then the command, where each -q takes one off.
	add("PYTEST_ADDOPTS", pytests, "--verbosity="+strconv.Itoa(1+quietness(pytests)), "-v", "-vv", "-vvv", "--verbose", "--verbosity", "no:terminal")
	return extra
}

func quietness(calls []plan.Call) (most int) {
	for _, call := range calls {
		n := 0
		for _, arg := range call.Args {
			if arg == "--quiet" {
				n++
			} else if strings.HasPrefix(arg, "-") && strings.Trim(arg, "-qxsl") == "" {
				n += strings.Count(arg, "q")
			}
		}
		most = max(most, n)
	}
	return most
}

func lookup(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
