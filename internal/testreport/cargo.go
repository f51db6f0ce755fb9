package testreport

import "strings"

// cargoFormat reads `cargo test`. A group is a test binary, or the file of a documentation test.
type cargoFormat struct {
	batch
	target  string
	running bool
}

func (f *cargoFormat) read(l line) bool {
	switch t := l.text; {
	case strings.HasPrefix(t, "Running ") && strings.HasSuffix(t, ")") && strings.Contains(t, ".rs ("):
		f.end()
		f.target = cargoTarget(t)
	case strings.HasPrefix(t, "running ") && (strings.HasSuffix(t, " tests") || strings.HasSuffix(t, " test")):
		_, _, f.running = cutNumber(t[len("running "):])
	case strings.HasPrefix(t, "error: could not compile `"):
		crate, _, _ := strings.Cut(t[len("error: could not compile `"):], "`")
		f.group(crate).Broken = true
		f.end()
	case !f.running:
		return false
	case strings.HasPrefix(t, "test result: "):
		totals, _ := readCounts(t)
		if f.target != "" {
			f.group(f.target).stated = totals
		}
		f.commit(totals)
		f.end()
	case strings.HasPrefix(t, "test "):
		f.result(t[len("test "):])
	case strings.HasSuffix(t, " --- FAILED"):
		f.result(strings.TrimSuffix(t, " --- FAILED") + " ... FAILED")
	default:
		return false
	}
	return true
}

// cargoTarget turns "Running unittests src/lib.rs (target/debug/deps/m-81c9)" into "m/src/lib.rs".
// Crates in a workspace differ only by the binary's name.
func cargoTarget(t string) string {
	source, binary, _ := strings.Cut(slashed(t[len("Running "):]), " (")
	source, unit := strings.CutPrefix(source, "unittests ")
	if !unit {
		return source
	}
	crate, _, _ := strings.Cut(binary[strings.LastIndexByte(binary, '/')+1:], "-")
	return crate + "/" + source
}

func (f *cargoFormat) result(t string) {
	name, verdict, _ := strings.Cut(t, " ... ")
	name, file := strings.TrimSuffix(name, " - should panic"), f.target
	if source, item, ok := strings.Cut(name, ".rs - "); ok {
		// The line number of a documentation test changes with any edit above it.
		item, _, _ = strings.Cut(item, "(line ")
		file, name = source+".rs", strings.TrimSpace(item+"(doc)")
	}
	switch {
	case verdict == "ok":
		f.add(file, name, passed)
	case verdict == "FAILED":
		f.add(file, name, failed)
	case strings.HasPrefix(verdict, "ignored"):
		f.add(file, name, skipped)
	}
}

func (f *cargoFormat) end() {
	f.commitIfAny()
	f.target, f.running = "", false
}
