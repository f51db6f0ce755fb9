package testreport

import "slices"

// WithVerdicts gives the tests that r names, with the results of another try that may name only
// its failures. A test that failed in r has passed, unless the other try says that it failed.
func (r Report) WithVerdicts(other Report) Report {
	out, rest := Report{Truncated: r.Truncated || other.Truncated}, other.byLocation()
	for _, g := range r.Groups {
		now := rest[g.Location]
		delete(rest, g.Location)
		if g.Broken || now.Broken { // One of the two has no tests to name.
			if now.Location == g.Location {
				out.Groups = append(out.Groups, now)
			}
			continue
		}
		fails := setOf(now.Failed)
		g.Passed = slices.DeleteFunc(slices.Concat(g.Passed, g.Failed), func(name string) bool { return fails[name] })
		g.Failed = now.Failed
		g.Unnamed.Passed += max(0, g.Unnamed.Failed-now.Unnamed.Failed)
		g.Unnamed.Failed = now.Unnamed.Failed
		out.Groups = append(out.Groups, g)
	}
	for _, g := range other.Groups {
		if _, only := rest[g.Location]; only && (g.Broken || g.Counts().Failed > 0) {
			out.Groups = append(out.Groups, Group{Location: g.Location, Failed: g.Failed, Unnamed: Counts{Failed: g.Unnamed.Failed}, Broken: g.Broken})
		}
	}
	return out
}

// Confirmed gives r with only the failures that another try had too. The others count as passed.
func (r Report) Confirmed(other Report) Report {
	out, again := Report{Truncated: r.Truncated}, other.byLocation()
	for _, g := range r.Groups {
		fails, failed := setOf(again[g.Location].Failed), g.Failed
		g.Passed, g.Failed = slices.Clone(g.Passed), nil
		for _, name := range failed {
			if fails[name] {
				g.Failed = append(g.Failed, name)
			} else {
				g.Passed = append(g.Passed, name)
			}
		}
		g.Broken = g.Broken && again[g.Location].Broken
		out.Groups = append(out.Groups, g)
	}
	return out
}

// Redacted gives the report with every name and path passed through redact.
func (r Report) Redacted(redact func(string) string) Report {
	r.Groups = slices.Clone(r.Groups)
	for i := range r.Groups {
		g := &r.Groups[i]
		g.Path = redact(g.Path)
		for _, s := range statuses {
			names := slices.Clone(*g.names(s))
			for j, name := range names {
				names[j] = redact(name)
			}
			*g.names(s) = names
		}
	}
	return r
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
