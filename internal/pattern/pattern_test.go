package pattern

import (
	"io/fs"
	"testing"
)

func TestReadings(t *testing.T) {
	for _, c := range []struct {
		pattern, file     string
		allows, restricts bool
	}{
		{"a", "a/b/c", true, true},
		{"a", "ab", false, false},
		{"pkg/*/src", "pkg/x/src/a/b.go", true, true},
		{"*.go", "a/b.go", false, true},
		{"*.[ch]", "a.c", true, true},
		{"[a-z].go", "b.go", true, true},
		{"[Mm]akefile", "makefile", true, true},
		{"app/[id]/**", "app/[id]/page.tsx", true, true},
		{"app/[id]/**", "app/i/page.tsx", false, true},
		{"app/[[...slug]]/*.ts", "app/[[...slug]]/a.ts", true, true},
		{"{{name}}/*.py", "{{name}}/a.py", true, true},
		{"{a,b/c}", "b/c/d", true, true},
	} {
		if a, r := Allows(c.pattern, c.file), Restricts(c.pattern, c.file); a != c.allows || r != c.restricts {
			t.Errorf("%s on %s: allows %v, restricts %v", c.pattern, c.file, a, r)
		}
	}
}

// FuzzRelations checks Overlap, Inside and Base against what patterns really allow.
func FuzzRelations(f *testing.F) {
	patterns := []string{".", "a", "a/*", "a/?", "a/**", "**/b", "a/[id]", "a/[a-c]", "{a,c}/b", `a\b`, "*/b", "a/*.go"}
	for _, a := range patterns {
		for _, b := range patterns {
			f.Add(a, b, "a/b")
		}
	}
	f.Fuzz(func(t *testing.T, rawA, rawB, file string) {
		a, errA := Clean(rawA)
		b, errB := Clean(rawB)
		if errA != nil || errB != nil || !fs.ValidPath(file) || file == "." {
			return
		}
		if again, err := Clean(a); again != a {
			t.Errorf("%q cleans to %q, and then to %q, %v", rawA, a, again, err)
		}
		if !Allows(a, file) {
			return
		}
		if base := Base(a); base != "" && !isUnder(file, base) {
			t.Errorf("%q allows %q, which is not under its base %q", a, file, base)
		}
		if Allows(b, file) && !Overlap(a, b) {
			t.Errorf("%q and %q both allow %q, but do not overlap", a, b, file)
		}
		if !Allows(b, file) && Inside(a, b) {
			t.Errorf("%q is inside %q, but only it allows %q", a, b, file)
		}
	})
}
