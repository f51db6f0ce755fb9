package testreport

import (
	"path"
	"strings"
)

// identifier gives the name under which a test is declared in its source.
func identifier(t Test) string {
	name, after := t.Name, separator
	switch t.Runner {
	case Go:
		name, _, _ = strings.Cut(name, "/")
		return name
	case Pytest, Cargo:
		name, _, _ = strings.Cut(name, "[")
		after = "::"
	case Unittest:
		after = "."
	}
	if i := strings.LastIndex(name, after); i >= 0 {
		return name[i+len(after):]
	}
	return name
}

// isAt reports whether the file is the one that a location names. Runners give paths from their own directory.
func (f *changedFile) isAt(at Location) bool {
	if at.Path == "" || at.Dir != "." && !strings.Contains(f.path, strings.TrimLeft(at.Dir, ".")) {
		return false
	}
	if hasPathSuffix(f.path, at.Path) || at.Runner != Cargo && hasPathSuffix(at.Path, f.path) {
		return true
	}
	// A JUnit class, such as tests.test_a.TestB or com.example.ATest$Inner, holds its file's name.
	stem := strings.TrimSuffix(path.Base(f.path), path.Ext(f.path))
	return at.Runner == JUnit && f.isTest && strings.Contains("."+strings.ReplaceAll(at.Path, "$", ".")+".", "."+stem+".")
}

func hasPathSuffix(file, suffix string) bool {
	rest, ok := strings.CutSuffix(file, suffix)
	return ok && (rest == "" || strings.HasSuffix(rest, "/"))
}

// inPackage reports whether the file, or the testdata that holds it, may be in a Go package.
// The module's path is not known here, so only the directory's name is compared.
func (f *changedFile) inPackage(importPath string) bool {
	dir, _, _ := strings.Cut("/"+path.Dir(f.path), "/testdata")
	return dir == "" || dir == "/." || path.Base(dir) == path.Base(importPath)
}

// mayHold reports whether the test can be declared in the file.
func (f *changedFile) mayHold(t Test) bool {
	switch {
	case t.Runner == Go:
		return f.isTest && f.inPackage(t.Path)
	case t.Runner == Cargo:
		return strings.HasSuffix(f.path, ".rs")
	case t.Path == "":
		return f.isTest
	}
	return f.isAt(t.Location)
}

// Edited reports whether the change added or edited a test. Where the runner names the
// test's file, any change to that file counts. Otherwise a changed line must be in the test.
func (c Change) Edited(t Test) bool {
	name, byFile := identifier(t), t.Path != "" && t.Runner != Go && t.Runner != Cargo
	for _, f := range c.files {
		if f.touched[name] > 0 && f.mayHold(t) || (byFile || t.Name == "" || f.vague) && f.mayHold(t) {
			return true
		}
	}
	return false
}

// showsRemoval reports whether a reader of the diff can see why a test is gone. Lines that
// were only added never show that. isCase means that other cases of the same test still ran.
func (c Change) showsRemoval(t Test, isCase bool) bool {
	name := identifier(t)
	for _, f := range c.files {
		if f.narrows && f.mayHold(t) {
			return false
		}
	}
	for _, f := range c.files {
		var shows bool
		switch {
		case !f.removes:
		case isCase: // Cases come from tables and data files, which can be anywhere.
			shows = true
		case t.Runner == Go && f.declared[name] < 0:
			shows = true
		case t.Runner == Cargo && strings.HasSuffix(name, "(doc)"):
			shows = f.isAt(t.Location)
		case (t.Runner == Go || t.Runner == Cargo) && name != "":
			shows = f.mayHold(t) && (f.vague || f.removedWords[name] > 0 || f.deleted && t.Runner == Cargo)
		case t.Runner == Cargo:
			shows = f.mayHold(t) && (f.vague || f.removedWords["test"] > 0)
		default:
			shows = f.mayHold(t) || f.declared[name] < 0 // A test can be inherited from another file.
		}
		if shows {
			return true
		}
	}
	return false
}
