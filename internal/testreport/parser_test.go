package testreport

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parseInParts(output string, size int) Report {
	p := NewParser("/repo")
	for part := range slices.Chunk([]byte(output), size) {
		_, _ = p.Write(part)
	}
	return p.Report()
}

func parse(output string) Report { return parseInParts(output, 32<<10) }

func describe(r Report) string {
	var b strings.Builder
	for _, g := range r.Groups {
		fmt.Fprintf(&b, "  {%s %s %s} passed=%q failed=%q skipped=%q unnamed=%v partial=%v broken=%v\n", g.Runner, g.Dir+g.Task, g.Path, g.Passed, g.Failed, g.Skipped, g.Unnamed, g.Partial, g.Broken)
	}
	return strings.NewReplacer(" passed=[]", "", " failed=[]", "", " skipped=[]", "", " unnamed={0 0 0}", "", " partial=false", "", " broken=false", "").Replace(b.String())
}

func sampleNames() []string {
	names, _ := filepath.Glob("testdata/*.txt")
	for i, name := range names {
		names[i] = filepath.Base(name)
	}
	return names
}

// The samples are the output of the real runners. Set UPDATE=1 to write samples.golden again.
func TestSamples(t *testing.T) {
	var got, all string
	var sum Counts
	for _, name := range sampleNames() {
		output := sample(t, name)
		r := parse(output)
		got += name + "\n" + describe(r)
		equal(t, parseInParts(strings.ReplaceAll(output, "\n", "\r\n"), 7), r)
		all, sum = all+output, sum.plus(r.Counts())
	}
	equal(t, parse(all).Counts(), sum)
	r, err := ReadJUnit(os.DirFS("testdata"), "*.xml")
	equal(t, err, nil)
	got += "pytest.xml\n" + describe(r)
	if os.Getenv("UPDATE") != "" {
		equal(t, os.WriteFile("testdata/samples.golden", []byte(got), 0o644), nil)
	}
	equal(t, got, sample(t, "samples.golden"))
}

func goOutput(tests int) string {
	var b strings.Builder
	for i := range tests {
		fmt.Fprintf(&b, "=== RUN   TestCase%d\n--- PASS: TestCase%d (0.00s)\n", i, i)
	}
	return b.String() + "ok  \tm/a\t0.1s\n"
}

func TestPastTheLimitTestsAreCounted(t *testing.T) {
	r := parse(goOutput(maxNames) + "--- FAIL: TestLast (0.00s)\nFAIL\tm/b\t0.1s\n")
	equal(t, r.Truncated, true)
	equal(t, r.Counts(), Counts{Passed: maxNames, Failed: 1})
	equal(t, r.Groups[1].Failed, []string{"TestLast"})
}

func junitTree(xml string) fstest.MapFS { return fstest.MapFS{"r.xml": {Data: []byte(xml)}} }

func TestAReportMayBeADirectory(t *testing.T) {
	files, err := ReportFiles(fstest.MapFS{"out/a.xml": {}, "out/deep/b.xml": {}, "out/c.bin": {}, "d.xml": {}}, "out")
	equal(t, err, nil)
	equal(t, files, []string{"out/a.xml", "out/deep/b.xml"})
}

func TestJUnitLimits(t *testing.T) {
	r, err := ReadJUnit(junitTree(strings.Repeat("<testsuite>", 20)+"<testcase><failure/></testcase>"+strings.Repeat("</testsuite>", 20)), "r.xml")
	equal(t, err, nil)
	equal(t, r.Groups[0].Unnamed, Counts{Failed: 1})
	_, err = ReadJUnit(junitTree("<testsuite><testcase/>"), "r.xml")
	equal(t, err != nil, true)
}

func FuzzParser(f *testing.F) {
	for _, name := range sampleNames() {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, output string) {
		r := parse(output)
		equal(t, parseInParts(output, 5), r)
		s := CompareTries(r, r, r, Change{})
		equal(t, s.New.Count+s.Vanished.Count+s.NewlySkipped.Count+s.Broken.Count+s.Flaky.Count, 0)
	})
}

func FuzzJUnit(f *testing.F) {
	f.Add(sample(f, "pytest.xml"))
	f.Fuzz(func(_ *testing.T, xml string) { _, _ = ReadJUnit(junitTree(xml), "r.xml") })
}

func TestStore(t *testing.T) {
	r := parse(sample(t, "pnpm.txt"))
	var file bytes.Buffer
	equal(t, r.Encode(&file), nil)
	_, err := Decode(bytes.NewReader(file.Bytes()[:file.Len()-1]))
	equal(t, err != nil, true)
	back, err := Decode(&file)
	equal(t, err, nil)
	equal(t, back, r)
}

func BenchmarkLog100MB(b *testing.B) {
	const noise = "    server_test.go:42: handled GET /api/items with status 200 after a while\n"
	log := []byte(strings.Repeat(noise, 100<<20/len(noise)))
	for b.Loop() {
		p := NewParser("")
		_, _ = p.Write(log)
	}
}

func BenchmarkParse50000(b *testing.B) {
	output := goOutput(50_000)
	for b.Loop() {
		parse(output)
	}
}

func BenchmarkCompare50000(b *testing.B) {
	r := parse(goOutput(50_000))
	for b.Loop() {
		Compare(r, r, Change{})
	}
}

func BenchmarkJUnit50000(b *testing.B) {
	tree := junitTree("<testsuite>" + strings.Repeat(`<testcase classname="tests.test_a" name="test_something" time="0.001"/>`, 50_000) + "</testsuite>")
	for b.Loop() {
		_, _ = ReadJUnit(tree, "r.xml")
	}
}
