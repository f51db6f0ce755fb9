package testreport

import (
	"regexp"
	"strings"
)

// failureHeading has the runners whose output ends in counts and times, with the reasons further up.
// Those that end with a reason, as pytest and unittest do, are left out. Its first group is the prefix of a
// workspace's task, known here by its shape, since an excerpt may have lost the line that announced it.
var failureHeading = regexp.MustCompile(`^((?:\S+ )?\S+: |\[\S+\] )??(?:` +
	`--- FAIL: ` + // Go
	`|  ● ` + // Jest
	`| FAIL  ` + // Vitest
	`|  \d+ failing$` + // Mocha
	`|✖ failing tests:$` + // node --test
	`| *not ok \d+(?: |$)` + // TAP
	`|---- .+ stdout ----$` + // Cargo
	`)`)

// otherHeading has the lines that look like a failure's heading and are not.
var otherHeading = regexp.MustCompile(`  ● Console$|not ok .*# (?i:TODO|SKIP)`)

// goLog matches what a Go test logs. With -v that can come before the test's heading.
var goLog = regexp.MustCompile(`(?m)^ +\S+\.go:\d+: `)

// FromFirstFailure gives output from the first heading under which a test runner explains a failure, for a person to read.
// Of tasks that ran side by side, it keeps only the lines of the one that failed, without their prefix.
func FromFirstFailure(output string) (rest string, found bool) {
	var b strings.Builder
	var prefix, lastLog string
	for line := range strings.Lines(output) {
		if !found {
			if goLog.MatchString(line) {
				lastLog = line
			}
			bare := strings.TrimRight(line, "\r\n")
			match := failureHeading.FindStringSubmatch(bare)
			if match == nil || otherHeading.MatchString(bare) {
				continue
			}
			// Other output can have a prefix's shape, but a task prints more than one line.
			if prefix = match[1]; prefix != "" && strings.Count("\n"+output, "\n"+prefix) < 2 {
				return "", false
			}
			found = true
		}
		if own, ok := strings.CutPrefix(line, prefix); ok {
			b.WriteString(own)
		}
	}
	if rest = b.String(); strings.HasPrefix(rest, "--- FAIL: ") && !goLog.MatchString(rest) {
		rest = lastLog + rest
	}
	return rest, found
}
