package testreport

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"belay/internal/text"
)

// Finding is something that a change did in a file.
type Finding struct {
	Path string
	Text string // the directive or the test's name; "" for the whole file
}

// String gives the path, and then the text.
func (f Finding) String() string { return strings.TrimSuffix(f.Path+": "+f.Text, ": ") }

// Criteria gives a statement for the reviewer to answer for each way in which the change may have weakened the checks.
func (c Change) Criteria() []string {
	var criteria []string
	add := func(statement string, findings []Finding) {
		if len(findings) > 0 {
			criteria = append(criteria, statement+": "+text.List(stringsOf(findings), maxListed))
		}
	}
	add("Each added suppression is needed, and hides no fault that should be fixed", c.Suppressions())
	add("Each changed file of expected output differs only as the goal requires", c.GoldenFiles())
	add("Each deleted or renamed test is obsolete, or is replaced by one that checks as much", c.DeletedTests())
	return criteria
}

// Suppressions lists the added directives that turn off a linter, a type checker, coverage or a test. One that only moved is left out.
func (c Change) Suppressions() []Finding {
	return c.surplus(1, func(f *changedFile) map[string]int { return f.suppressions })
}

// DeletedTests lists the tests whose declarations were removed and not added elsewhere.
// A deleted test file in which no declaration was recognized is listed whole.
func (c Change) DeletedTests() []Finding {
	found := c.surplus(-1, func(f *changedFile) map[string]int { return f.declared })
	for _, f := range c.files {
		if f.deleted && f.isTest && isSource(f.path) && len(f.declared) == 0 {
			found = append(found, Finding{Path: f.path})
		}
	}
	return found
}

// surplus lists the entries whose count has the given sign both in their file and in the whole change.
func (c Change) surplus(sign int, counts func(*changedFile) map[string]int) []Finding {
	total := map[string]int{}
	for _, f := range c.files {
		for key, n := range counts(f) {
			total[key] += n
		}
	}
	var found []Finding
	for _, f := range c.files {
		for _, key := range slices.Sorted(maps.Keys(counts(f))) {
			if counts(f)[key]*sign > 0 && total[key]*sign > 0 {
				found = append(found, Finding{f.path, key})
			}
		}
	}
	return found
}

// GoldenFiles lists the existing files of expected output that were changed, moved or deleted.
func (c Change) GoldenFiles() []Finding {
	var found []Finding
	for _, f := range c.files {
		if !f.added && isGolden(f.path) {
			found = append(found, Finding{Path: f.path})
		}
	}
	return found
}

func isGolden(file string) bool {
	dir, name := path.Split(strings.ToLower(file))
	for part := range strings.SplitSeq(dir, "/") {
		switch part {
		case "golden", "goldens", "__snapshots__", "__image_snapshots__", "__file_snapshots__", "tap-snapshots":
			return true
		case "snapshots", "expected", "baselines": // These are also the names of ordinary packages.
			if strings.Contains(dir, "test") {
				return true
			}
		}
	}
	_, suffixes, _ := strings.Cut(name, ".")
	for part := range strings.SplitSeq(suffixes, ".") {
		switch part {
		case "golden", "snap", "approved", "verified", "expected", "ambr":
			return true
		}
	}
	return false
}

func stringsOf[T fmt.Stringer](items []T) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = item.String()
	}
	return out
}
