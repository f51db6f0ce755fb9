package testreport

import (
	"regexp"
	"strings"
	"sync"
)

type result struct {
	Test
	status status
}

func (g Group) results() []result {
	var all []result
	for _, s := range statuses {
		for _, name := range *g.names(s) {
			all = append(all, result{Test{g.Location, name}, s})
		}
	}
	return all
}

// pairUp calls paired for each two results with the same key, and gives those that are left on each side.
// A result whose key is the zero value is never paired.
func pairUp(before, after []result, key func(result) result, paired func(was, is result)) (gone, added []result) {
	if len(before) == 0 || len(after) == 0 {
		return before, after
	}
	waiting := make(map[result][]int, len(before))
	for i, r := range before {
		if k := key(r); k != (result{}) {
			waiting[k] = append(waiting[k], i)
		}
	}
	taken := make([]bool, len(before))
	for _, r := range after {
		if k := key(r); len(waiting[k]) > 0 {
			i := waiting[k][0]
			waiting[k], taken[i] = waiting[k][1:], true
			paired(before[i], r)
		} else {
			added = append(added, r)
		}
	}
	for i, r := range before {
		if !taken[i] {
			gone = append(gone, r)
		}
	}
	return gone, added
}

// pairSame pairs the results of the same tests: by name and result, then by name, then by the stable part of the name.
func pairSame(before, after []result, paired func(was, is result)) (gone, added []result) {
	before, after = pairUp(before, after, func(r result) result { return r }, paired)
	before, after = pairUp(before, after, func(r result) result { return result{Test: r.Test} }, paired)
	return pairUp(before, after, func(r result) result { return result{Test: Test{r.Location, stableName(r.Name)}} }, paired)
}

var varyingPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:/tmp|/var/folders|\\temp)[/\\][^\s\])]*|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{4,}|` +
		`\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d(?:\.\d+)?|\d+(?:\.\d+){3}(?::\d+)?|\d+\.\d+(?:[nµm]?s)?|\d+[nµm]s|[0-9a-f]{6,}|\d{4,}`)
})

// stableName takes out of a name what can differ from run to run: times, ids, addresses and temporary paths.
func stableName(name string) string { return varyingPart().ReplaceAllString(name, "#") }

var caseNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })

// withoutCaseNumbers gives a case's result with no numbers in the case's part of its name, as in
// test_a[args3-x] or TestA/#03. It is the zero value for a test that is no case of another.
func withoutCaseNumbers(r result) result {
	outer := parents(r.Test)
	if len(outer) == 0 || !hasCases(r.Runner) {
		return result{}
	}
	r.Name = outer[0].Name + caseNumber().ReplaceAllString(r.Name[len(outer[0].Name):], "#")
	return r
}

// parents lists the names of the suites and tests that hold a subtest or a parametrized case, outermost first.
func parents(t Test) []Test {
	mark := separator
	switch t.Runner {
	case Go:
		mark = "/"
	case Pytest, JUnit:
		mark = "["
	}
	var all []Test
	for end := 0; len(all) < maxNesting; end += len(mark) {
		i := strings.Index(t.Name[end:], mark)
		if i < 0 {
			break
		}
		end += i
		all = append(all, Test{t.Location, t.Name[:end]})
	}
	return all
}
