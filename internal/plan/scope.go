package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"belay/internal/detect"
	"belay/internal/pattern"
	"belay/internal/problem"
	"belay/internal/text"
)

// Scope decides which of a step's changes may land.
type Scope struct {
	step      Step
	scripts   []string // in lower case
	protected []string // in lower case
}

// NewScope prepares the rules of a normalized step. Scripts that its own
// checks or planChecks run directly are protected, like the paths in protected.
func NewScope(step Step, planChecks []Check, protected []string) Scope {
	return NewScopeIn(detect.Files{}, step, planChecks, protected)
}

// NewScopeIn is like NewScope, and also protects what the checks run through Makefiles, package
// scripts and shell scripts. It reads those from base, the tree before the step.
func NewScopeIn(base detect.Files, step Step, planChecks []Check, protected []string) Scope {
	s := Scope{step: step}
	for _, script := range scripts(base, slices.Concat(step.Checks, planChecks)) {
		s.scripts = append(s.scripts, strings.ToLower(script))
	}
	for _, p := range protected {
		s.protected = append(s.protected, strings.ToLower(p))
	}
	return s
}

// Refuses says why a change to a path may not land, or "" if it may.
// existed is whether the path was there before the step.
func (s Scope) Refuses(path string, existed bool) string {
	switch {
	case pattern.InGit(path), !allows(s.step.Scope, path):
		return "outside the scope"
	case Match(s.step.Forbid, path):
		return "forbidden"
	case s.IsProtected(path) && !listsExactPath(s.step.Scope, path):
		return WhyProtected
	case s.step.Tests == TestsNever && IsTest(path):
		return "tests may not change"
	case s.step.Tests == TestsAddOnly && existed && IsTest(path):
		return "existing tests are frozen"
	}
	return ""
}

// IsProtected reports whether a path is in scope only when listed exactly. Letter
// case does not count, because it does not on many file systems.
func (s Scope) IsProtected(path string) bool {
	lower := strings.ToLower(path)
	return hasProtectedName(lower) || s.isProtectedByRun(lower)
}

// isProtectedByRun reports whether the settings protect a lower-case path, or a check runs it.
func (s Scope) isProtectedByRun(lower string) bool {
	return Match(s.protected, lower) || slices.ContainsFunc(s.scripts, func(script string) bool { return isScript(script, lower) })
}

// CoveredProgram is a file that a check runs, and that a step's scope covers without listing it.
// The step may be meant to change it, but such a change would be set aside.
type CoveredProgram struct {
	Path  string
	Check string // the command that runs it
}

// String says what is wrong and what to do, for a person who is about to approve the plan.
func (c CoveredProgram) String() string {
	return text.Line(fmt.Sprintf("%s is protected, because the check %s runs it; to let it change, list its exact path in the scope", c.Path, quote(c.Check)))
}

// CoveredPrograms lists the files of base that the checks run, and that the step's scope covers only by a directory or glob.
func CoveredPrograms(base detect.Files, step Step, planChecks []Check) []CoveredProgram {
	var covered []CoveredProgram
	seen := map[string]bool{}
	for _, c := range distinctChecks(slices.Concat(step.Checks, planChecks)) {
		for _, script := range scripts(base, []Check{c}) {
			file := strings.TrimPrefix(script, dynamic+"/")
			if seen[file] || !allows(step.Scope, file) || listsExactPath(step.Scope, file) || Match(step.Forbid, file) {
				continue
			}
			seen[file] = true
			if _, exists := readFile(base, file); exists && !hasProtectedName(strings.ToLower(file)) {
				covered = append(covered, CoveredProgram{Path: file, Check: c.Run})
			}
		}
	}
	return covered
}

func allows(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return pattern.Allows(p, path) })
}

func listsExactPath(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return pattern.Names(p, path) })
}

// Match reports whether any of the files, directories and globs covers the
// path. It takes the widest reading, as suits a restriction: *.sql matches at any depth.
func Match(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return pattern.Restricts(p, path) })
}

// Overlap reports whether two steps might change the same file. When in doubt, they might.
func Overlap(a, b Step) bool {
	return slices.ContainsFunc(a.Scope, func(x string) bool {
		return slices.ContainsFunc(b.Scope, func(y string) bool { return pattern.Overlap(x, y) })
	})
}

func insideAny(inner string, outers []string) bool {
	return slices.ContainsFunc(outers, func(outer string) bool { return pattern.Inside(inner, outer) })
}

// Within checks that a workflow's step can change nothing that the approved scope could not.
func Within(approved []string, step Step, checks []Check, protected []string) error {
	v := validator{mistakes: &mistakes{}, id: step.ID}
	approved, own := v.patterns("scope", approved), v.patterns("scope", step.Scope)
	if err := v.mistakes.err(); err != nil {
		return err
	}
	rules := NewScope(step, checks, protected)
	for _, p := range own {
		switch {
		case slices.Contains(approved, p):
		case !insideAny(p, approved):
			return problem.New(problem.Usage, "%s is not inside the approved scope (%s); widen it with --scope",
				quote(text.Line(p)), text.List(approved, 8))
		case rules.IsProtected(p) || rules.IsProtected(pattern.Unescape(p)):
			return problem.New(problem.Usage, "%s is a protected file: list its exact path in --scope",
				quote(text.Line(p)))
		}
	}
	return nil
}

// WhyProtected is what Refuses says of a file that the scope covers only by a directory or glob.
const WhyProtected = "protected file: list its exact path in --scope"

// Lists reports whether the scope has a file's exact path.
func (s Scope) Lists(file string) bool { return listsExactPath(s.step.Scope, file) }

// IsPackageSetting reports whether a protected file only says how the package around it is built, tested
// or linted. No check runs it, the user did not protect it, and no agent, CI service or checkout obeys it.
func (s Scope) IsPackageSetting(file string) bool {
	lower := strings.ToLower(file)
	name := path.Base(lower)
	return !s.isProtectedByRun(lower) && !hasProtectedName(path.Dir(lower)) && !directsTools(name)
}
