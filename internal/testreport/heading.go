package testreport

import "regexp"

// failureHeading has the runners whose output ends in counts and times, with the reasons further up.
// Those that end with a reason, as pytest and unittest do, are left out.
var failureHeading = regexp.MustCompile(`^(` +
	`--- FAIL: ` + // Go
	`|  ● ` + // Jest
	`| FAIL  ` + // Vitest
	`|  \d+ failing$` + // Mocha
	`|✖ failing tests:$` + // node --test
	`| *not ok \d` + // TAP
	`|---- .+ stdout ----$` + // Cargo
	`)`)

// otherHeading has the lines that look like a failure's heading and are not.
var otherHeading = regexp.MustCompile(`^  ● Console$|^ *not ok .*# (?i:TODO|SKIP)`)

// StartsFailure reports whether a line of output is the heading under which a test runner explains a failure.
func StartsFailure(line string) bool {
	return failureHeading.MatchString(line) && !otherHeading.MatchString(line)
}
