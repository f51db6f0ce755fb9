package testreport

import "strings"

// tree records results in formats that give a suite a result of its own, after those of its tests.
type tree struct {
	batch
	titles headings
	below  [maxNesting + 1]Counts // at each depth, the results since the last one above it
}

// result records a test. A suite is recorded only if it is empty, or if it failed while none of its tests did.
func (t *tree) result(depth int, name string, s status) {
	depth = min(depth, maxNesting-1)
	inside := t.below[depth+1]
	t.below[depth+1] = Counts{}
	*t.below[depth].of(s)++
	switch {
	case inside.Total() > 0 && (s != failed || inside.Failed > 0):
	case depth == 0 && isScriptFile(name) && (strings.HasPrefix(name, "/") || !strings.Contains(name, " ")):
		// Node reports a file in place of its tests when it has none, or cannot be loaded.
		t.group(name).Broken = s == failed
	default:
		t.add("", t.titles.qualify(depth, name), s)
	}
}

// cutDirective takes "# SKIP" or "# TODO" off a name. Either makes the test a skipped one.
func cutDirective(name string, s status) (string, status) {
	for from := 0; ; {
		i := strings.Index(name[from:], "# ")
		if i < 0 {
			return name, s
		}
		i += from
		word := name[i+2 : min(len(name), i+6)]
		if (i == 0 || name[i-1] == ' ') && (strings.EqualFold(word, "skip") || strings.EqualFold(word, "todo") || word == "time") {
			if word != "time" {
				s = skipped
			}
			return strings.TrimSpace(name[:i]), s
		}
		from = i + 2
	}
}
