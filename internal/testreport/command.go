package testreport

import (
	"slices"
	"strings"

	"belay/internal/detect"
	"belay/internal/plan"
)

// runnerOf gives the format in which a program reports tests, or "" if it is no known runner.
func runnerOf(call plan.Call) Runner {
	leads := func(word string) bool { return slices.Contains(call.Args[:min(3, len(call.Args))], word) }
	program := call.Program
	if at := slices.Index(call.Args, "-m") + 1; at > 0 && at < len(call.Args) && (strings.HasPrefix(program, "python") || program == "coverage") {
		program = call.Args[at]
	}
	switch {
	case program == "go" && leads("test"):
		return Go
	case program == "cargo" && leads("test"):
		return Cargo
	case program == "pytest", program == "py.test":
		return Pytest
	case program == "unittest":
		return Unittest
	case (program == "node" || program == "tsx") && slices.Contains(call.Args, "--test"):
		return Node
	case program == "vitest":
		return Vitest
	case program == "jest", program == "react-scripts" && leads("test"):
		return Jest
	case program == "mocha":
		return Mocha
	case program == "tap", program == "tape", program == "bats":
		return TAP
	}
	return ""
}

func isRunner(call plan.Call) bool { return runnerOf(call) != "" }

// StartsRunner reports whether a command is seen to start a known runner, also through the Makefiles and scripts in base.
func StartsRunner(command string, base detect.Files) bool {
	return slices.ContainsFunc(plan.Calls(base, command), isRunner)
}

// passive are programs that judge nothing themselves: they start others, or only print and tidy up.
var passive = strings.Fields(`npm npx pnpm yarn bun turbo lerna make just task sh bash uv poetry cd echo printf true : exit set export tee tail head cat rm mkdir`)

// HidesFailures says how a test that fails could keep other failures of a command from showing, or gives "".
// report is what the failed command printed.
func HidesFailures(command string, base detect.Files, report Report) string {
	calls := plan.Calls(base, command)
	first := firstReporter(calls, report)
	if first < 0 {
		return ""
	}
	runners := 0
	for i, call := range calls[first:] {
		runner := runnerOf(call)
		if runner == "" && slices.Contains(passive, call.Program) {
			continue
		}
		if runner == "" && i > 0 {
			return "the check also runs " + call.Program + ", whose result they hide: make that a check of its own"
		}
		runners++
		if runner == Cargo && !slices.Contains(call.Args, "--no-fail-fast") {
			return "cargo stops at the first target that fails: add --no-fail-fast"
		}
		for _, arg := range call.Args {
			if stopsEarly(runner, arg) {
				return arg + " keeps later tests from running: take it out"
			}
		}
	}
	// Each runner, and each package of a workspace, that got its turn has left results of its own.
	reported := map[Location]bool{}
	for _, g := range report.Groups {
		reported[g.withoutPath()] = true
	}
	if runners > max(1, len(reported)) {
		return "the check starts several test runners, and they may keep a later one from running: make each a check of its own"
	}
	return ""
}

// firstReporter gives the place of the earliest call that can have printed a part of the report, or -1.
// Results in a format that none of the known runners has, such as TAP or JUnit, can be any program's.
func firstReporter(calls []plan.Call, report Report) int {
	for _, runner := range report.Runners() {
		if !slices.ContainsFunc(calls, func(call plan.Call) bool { return runnerOf(call) == runner }) {
			return slices.IndexFunc(calls, func(call plan.Call) bool { return !slices.Contains(passive, call.Program) })
		}
	}
	return slices.IndexFunc(calls, isRunner)
}

func stopsEarly(runner Runner, arg string) bool {
	name, value, _ := strings.Cut(arg, "=")
	switch name {
	case "-failfast", "--failfast", "--fail-fast", "--exitfirst", "--maxfail", "--bail":
		return value != "0" && value != "false"
	}
	letter := map[Runner]string{Pytest: "x", Unittest: "f", Mocha: "b", Jest: "b"}[runner]
	return letter != "" && strings.HasPrefix(arg, "-") && strings.Trim(arg[1:], "qvsl") == letter
}
