package testreport

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/detect"
)

// goRun makes the results of the package m/a from words such as "PASS:TestA".
func goRun(results string) Report {
	output, verdict := "=== RUN   Test\n", "ok  "
	for word := range strings.FieldsSeq(results) {
		output += "--- " + strings.Replace(word, ":", ": ", 1) + " (0.00s)\n"
		if strings.HasPrefix(word, "FAIL") {
			verdict = "FAIL"
		}
	}
	return parse(output + verdict + "\tm/a\t0.1s\n")
}

func fileDiff(file string, lines ...string) string {
	return "diff --git a/" + file + " b/" + file + "\n--- a/" + file + "\n+++ b/" + file + "\n@@ -1 +1 @@\n" + strings.Join(lines, "\n") + "\n"
}

func changeOf(diff string) Change {
	c, _ := ReadDiff(strings.NewReader(diff))
	return c
}

func TestCompare(t *testing.T) {
	const two = "PASS:TestA PASS:TestB"
	vitest := func(row, totals string) Report {
		return parse(" RUN  v3\n ✓ a.test.js (" + row + ") 1ms\n Tests  " + totals + "\n")
	}
	jest := func(n string) Report { return parse("PASS a.test.js\nTests: " + n + " passed, " + n + " total\n") }
	mocha := func(tests, n string) Report { return parse(tests + "  " + n + " passing (1ms)\n") }
	pytest := func(passed ...string) Report {
		return Report{Groups: []Group{{Location: Location{Runner: Pytest, Dir: ".", Path: "test_a.py"}, Passed: passed}}}
	}
	cargo := func(result, totals string) Report {
		return parse("running 2 tests\ntest a ... ok\ntest b ... " + result + "\n\ntest result: ok. " + totals + "; 0 measured; 0 filtered out\n")
	}
	cases, addsCase := pytest("test_a[args0-x]", "test_a[args1-y]"), fileDiff("test_a.py", "+    ([], 'new'),")
	for _, c := range []struct {
		base, after Report
		diff, want  string
	}{
		{goRun("PASS:TestA FAIL:TestB"), goRun("FAIL:TestA FAIL:TestB PASS:TestC"), "", "1 passed, 1 new; 1 failed; 1 known failure"},
		{goRun(two), Report{}, "", "no tests ran; 2 vanished"},
		{goRun(two), parse("ok  \tm/a\t0.1s\n"), fileDiff("a/m_test.go", "+func TestMain(m *testing.M) {}"), "passed tests not counted; 2 vanished"},
		{goRun(two), parse("ok  \tm/a\t0.1s [no tests to run]\n"), "", "no tests ran; 2 vanished"},
		{goRun(two), parse("FAIL\tm/a [build failed]\n"), "", "0 passed; 1 failed to build or load"},
		{goRun(two), goRun("PASS:TestA SKIP:TestB"), "", "1 passed, 1 skipped; 1 newly skipped"},
		{goRun(two), goRun("PASS:TestA"), fileDiff("a/a_test.go", "-func TestB(t *testing.T) {}"), "1 passed; 1 removed or renamed"},
		{goRun(two), goRun("PASS:TestA"), fileDiff("a/a_test.go", "-// a comment"), "1 passed; 1 vanished"},
		{goRun(two), goRun("PASS:TestA PASS:TestC"), fileDiff("a/a_test.go", "-func TestB(", "+func TestC("), "2 passed; 1 removed or renamed"},
		{goRun("FAIL:TestA/0xc000123 PASS:TestB/qzx"), goRun("FAIL:TestA/0xc000999 PASS:TestB/kwy"), "", "1 passed; 1 known failure"},
		{vitest("3 tests", "3 passed (3)"), vitest("3 tests | 2 skipped", "1 passed | 2 skipped (3)"), "", "1 passed, 2 skipped; 2 newly skipped"},
		{jest("5"), jest("6"), fileDiff("a.test.js", "+it('x', f)"), "6 passed, 1 new"},
		{jest("5"), jest("5"), fileDiff("a.test.js", "+it('x', f)"), "5 passed; 1 vanished"},
		{vitest("3 tests", "3 passed (3)"), vitest("3 tests", "3 passed (3)"), fileDiff("a.test.js", "+it('x', f)"), "3 passed; 1 vanished"},
		{vitest("3 tests", "3 passed (3)"), vitest("3 tests", "3 passed (3)"), fileDiff("b.test.js", "+it('x', f)"), "3 passed"},
		{
			parse("Ran 2 tests in 0.1s\nOK\n"), parse("Ran 2 tests in 0.1s\nOK\n"), fileDiff("test_b.py", "+def test_b(self):"),
			"2 passed; compared by count, so a new test can hide one that vanished",
		},
		{jest("5"), jest("3"), "", "3 passed; 2 vanished"},
		{jest("5"), jest("3"), fileDiff("a.test.js", "-it('x', f)"), "3 passed; 2 removed or renamed"},
		{mocha("  ✔ a\n  ✔ b\n", "2"), mocha("  ✔ a\n", "1"), fileDiff("test/a.js", "-it('a', f)", "+it.only('a', f)"), "1 passed; 1 vanished"},
		{parse("PASS b.test.js\nPASS a.test.js\nTests: 5 passed, 5 total\n"), jest("5"), fileDiff("a.test.js", "-x"), "5 passed; 1 vanished"},
		{cases, pytest("test_a[args0-new]", "test_a[args1-x]", "test_a[args2-y]"), addsCase, "3 passed, 1 new"},
		{cases, pytest("test_a[args0-new]", "test_a[args1-x]"), addsCase, "2 passed, 1 new; 1 vanished"},
		{pytest("test_1"), pytest("test_2"), addsCase, "1 passed, 1 new; 1 vanished"},
		{
			cargo("ok", "2 passed; 0 failed; 0 ignored"), cargo("ignored", "1 passed; 0 failed; 1 ignored"),
			fileDiff("src/lib.rs", "+#[ignore]"), "1 passed, 1 skipped; 1 newly skipped",
		},
		{Report{}, Report{}, "", "no test results recognized; judged by the exit code"},
	} {
		equal(t, Compare(c.base, c.after, changeOf(c.diff)).String(), c.want)
	}
}

func TestTriesAndProof(t *testing.T) {
	good, bad := goRun("PASS:TestA PASS:TestB"), goRun("PASS:TestA FAIL:TestB")
	edit := changeOf(fileDiff("a/a_test.go", " func TestB(t *testing.T) {", "+\tmore()"))
	equal(t, CompareTries(good, bad, good, Change{}).String(), "2 passed; 1 flaky")
	equal(t, CompareTries(good, bad, good, edit).String(), "1 passed; 1 failed")
	equal(t, CompareTries(goRun("PASS:TestA"), bad, good, Change{}).HasNewFailures(), true)
	equal(t, CompareTries(good, bad, bad, Change{}).HasNewFailures(), true)
	equal(t, CompareTries(good, bad, Report{}, Change{}).HasNewFailures(), true)
	pass := parse("Ran 2 tests in 0.1s\nOK\n")
	fail := parse("FAIL: test_a (m.K.test_a)\nRan 2 tests in 0.1s\nFAILED (failures=1)\n")
	equal(t, CompareTries(pass, fail, pass, Change{}).String(), "2 passed; 1 flaky")

	equal(t, fmt.Sprint(Prove(bad, good, edit).Proved.Tests), "[m/a: TestB]")
	equal(t, Prove(bad, good, Change{}), Proof{})
	unbuilt := Prove(parse("FAIL\tm/a [build failed]\n"), good, edit)
	equal(t, []int{unbuilt.Proved.Count, unbuilt.Unbuilt.Count}, []int{0, 1})
}

var weakening = fileDiff("a.ts", "+// @ts-nocheck", `+s = "// @ts-ignore"`) + fileDiff("README.md", "+# noqa") +
	fileDiff("a.py", "-x = 1  # noqa: E501", "+y = f()  # type: ignore[arg-type]") + fileDiff("b.py", "+x = 2  # noqa: E501") +
	fileDiff("lib.rs", "+#[allow(dead_code)]", "-#[test]", "-fn gone() {}", "-fn helper() {}") +
	fileDiff("test_a.py", "-def test_moved():", "-def test_gone():") + fileDiff("test_b.py", "+def test_moved():") +
	fileDiff("golden/a b.txt", "+x") + fileDiff("a.approved.txt", "-x")

func TestCriteria(t *testing.T) {
	c := changeOf(weakening)
	equal(t, stringsOf(c.Suppressions()), []string{"a.ts: // @ts-nocheck", "a.py: # type: ignore[arg-type]", "lib.rs: #[allow(dead_code)]"})
	equal(t, stringsOf(c.DeletedTests()), []string{"lib.rs: gone", "test_a.py: test_gone"})
	equal(t, stringsOf(c.GoldenFiles()), []string{"golden/a b.txt", "a.approved.txt"})
	equal(t, len(c.Criteria()), 3)
}

func FuzzDiff(f *testing.F) {
	f.Add(weakening)
	f.Fuzz(func(_ *testing.T, diff string) { changeOf(diff).Criteria() })
}

func TestEnv(t *testing.T) {
	base := detect.Files{Read: func(string) ([]byte, error) { return []byte("a:\n\tgo test\nb:\n\tgo test | grep ok\n"), nil }}
	const verbose = "GOFLAGS=-mod=mod -test.v=true"
	for command, want := range map[string]string{
		`test -z "$(go vet ./... 2>&1)" && go test ./... 2>&1`: verbose,
		"make a": verbose, "make b": "", "make a > log": "", "go test -json": "", "go build": "",
		"uv run python3.12 -m pytest -q": "PYTEST_ADDOPTS=--verbosity=2",
		"pytest | tail -1":               "",
	} {
		equal(t, command+": "+strings.Join(Env(command, []string{"GOFLAGS=-mod=mod"}, base), ";"), command+": "+want)
	}
}
