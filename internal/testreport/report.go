// Package testreport reads test results by name from a check's output or from
// JUnit XML, and compares them with the base's results or with a second try.
package testreport

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Runner names a format of results. The values are stored.
type Runner string

// The formats that are read.
const (
	Go       Runner = "go"
	Pytest   Runner = "pytest"
	Unittest Runner = "unittest"
	Node     Runner = "node" // the spec reporter of `node --test`; its other default is TAP
	Vitest   Runner = "vitest"
	Jest     Runner = "jest"
	Mocha    Runner = "mocha"
	TAP      Runner = "tap"
	Cargo    Runner = "cargo"
	JUnit    Runner = "junit"
)

// separator joins the names of nested JavaScript and TAP suites.
const separator = " > "

type status int

const (
	passed status = iota
	failed
	skipped
)

var statuses = [...]status{passed, failed, skipped}

// Counts is a number of tests for each result. An expected failure counts as skipped.
type Counts struct {
	Passed  int `json:"passed,omitempty"`
	Failed  int `json:"failed,omitempty"`
	Skipped int `json:"skipped,omitempty"`
}

// Ran is the number of tests that were not skipped.
func (c Counts) Ran() int { return c.Passed + c.Failed }

// Total is the number of all tests.
func (c Counts) Total() int { return c.Ran() + c.Skipped }

func (c Counts) plus(d Counts) Counts {
	return Counts{c.Passed + d.Passed, c.Failed + d.Failed, c.Skipped + d.Skipped}
}

// minus subtracts d from c, and stops at zero.
func (c Counts) minus(d Counts) Counts {
	return Counts{max(0, c.Passed-d.Passed), max(0, c.Failed-d.Failed), max(0, c.Skipped-d.Skipped)}
}

func (c *Counts) of(s status) *int { return [...]*int{&c.Passed, &c.Failed, &c.Skipped}[s] }

// Location says which runner reported a test, and where the test is.
type Location struct {
	Runner Runner `json:"runner"`
	Dir    string `json:"dir,omitempty"`  // the workspace package, if the output names it
	Task   string `json:"task,omitempty"` // the task or package, if the output names it and not its directory
	Path   string `json:"path,omitempty"` // a file, Go package, Cargo target or JUnit class; "" if unknown
}

// shortPath leaves the host and the owner out of a Go package's path, such as github.com/owner/repository/dir.
func (l Location) shortPath() string {
	if parts := strings.SplitN(l.Path, "/", 3); l.Runner == Go && len(parts) == 3 && slices.Contains(forges, parts[0]) {
		return parts[2]
	}
	return l.Path
}

var forges = []string{"github.com", "gitlab.com", "codeberg.org", "bitbucket.org"}

// withoutPath stands for the whole invocation of the runner.
func (l Location) withoutPath() Location {
	l.Path = ""
	return l
}

// Test identifies a test. With no name, it stands for its whole file or package.
type Test struct {
	Location
	Name string `json:"name,omitempty"`
}

// String gives the test's file or package, and then its name.
func (t Test) String() string {
	where := strings.TrimSpace(t.Task + " " + path.Join(t.Dir, t.shortPath()))
	if where == "" || t.Name == "" {
		return cmp.Or(where, t.Name, string(t.Runner))
	}
	return where + ": " + t.Name
}

// Group holds the results of one file or package. A name may occur more than once.
type Group struct {
	Location
	Passed  []string `json:"passed,omitempty"`
	Failed  []string `json:"failed,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
	Unnamed Counts   `json:"unnamed,omitzero"` // tests that were only counted
	// Partial means that the runner did not say how many tests passed here.
	Partial bool `json:"partial,omitempty"`
	// Broken means that it failed outside any test: it could not be built, imported, collected or set up.
	Broken bool `json:"broken,omitempty"`
}

func (g *Group) names(s status) *[]string {
	return [...]*[]string{&g.Passed, &g.Failed, &g.Skipped}[s]
}

// Counts counts the group's tests, named or not.
func (g Group) Counts() Counts {
	return g.Unnamed.plus(Counts{len(g.Passed), len(g.Failed), len(g.Skipped)})
}

// Report is what one run of a check said about its tests. Each location has one group.
type Report struct {
	Groups []Group `json:"groups,omitempty"`
	// Truncated means that a limit was reached, so that some tests were only counted.
	Truncated bool `json:"truncated,omitempty"`
}

// Recognized reports whether any runner's results were found. If not, only the exit code can judge the check.
func (r Report) Recognized() bool { return len(r.Groups) > 0 }

// Counts counts all tests.
func (r Report) Counts() (total Counts) {
	for _, g := range r.Groups {
		total = total.plus(g.Counts())
	}
	return total
}

// Runners lists the formats that were found, in alphabetical order.
func (r Report) Runners() []Runner {
	var all []Runner
	for _, g := range r.Groups {
		if !slices.Contains(all, g.Runner) {
			all = append(all, g.Runner)
		}
	}
	slices.Sort(all)
	return all
}

func (r Report) anyRan() bool {
	return slices.ContainsFunc(r.Groups, func(g Group) bool { return g.Partial || g.Counts().Ran() > 0 })
}

func (r Report) byLocation() map[Location]Group {
	groups := make(map[Location]Group, len(r.Groups))
	for _, g := range r.Groups {
		groups[g.Location] = g
	}
	return groups
}
