package testreport

import "slices"

// CompareTries is Compare for a check that failed and was run again on the same tree. A test that failed
// in only one try is flaky, unless the change added or edited it: then it is a failure.
// If the base's results are not known, base may be empty.
func CompareTries(base, first, second Report, change Change) Summary {
	var flaky List
	was, earlier := base.byLocation(), first.byLocation()
	merged := Report{Truncated: second.Truncated}
	for _, g := range second.Groups {
		old, one := was[g.Location], earlier[g.Location]
		delete(earlier, g.Location)
		merged.Groups = append(merged.Groups, mergeTries(old, one, g, change, &flaky))
	}
	for _, g := range first.Groups {
		if _, only := earlier[g.Location]; !only {
			continue
		}
		// A runner that names only failures says nothing of a file that passed.
		if rest := second.withoutFile(g.Location); rest.Unnamed.Passed > 0 {
			g = mergeTries(was[g.Location], g, Group{Location: g.Location, Partial: true}, change, &flaky)
			g.Partial = false
		}
		merged.Groups = append(merged.Groups, g)
	}
	s := Compare(base, merged, change)
	s.Flaky = flaky
	if !base.Recognized() {
		s.New = List{}
	}
	return s
}

// withoutFile gives the group of the tests that the location's runner counted without a file.
func (r Report) withoutFile(at Location) Group {
	if i := slices.IndexFunc(r.Groups, func(g Group) bool { return g.Location == at.withoutPath() }); i >= 0 {
		return r.Groups[i]
	}
	return Group{}
}

// mergeTries gives the second try's group, with each flaky test as passed and each that must count as failed.
func mergeTries(base, first, second Group, change Change, flaky *List) Group {
	merged := Group{Location: second.Location, Unnamed: second.Unnamed, Partial: second.Partial, Broken: second.Broken}
	put := func(name string, s status) { *merged.names(s) = append(*merged.names(s), name) }
	var isNew map[string]bool
	failedOnce := func(t Test) status {
		if isNew == nil {
			isNew = map[string]bool{}
			if _, added := pairSame(base.results(), first.results(), func(_, _ result) {}); len(base.Passed) > 0 && base.Unnamed.Total() == 0 {
				for _, r := range added {
					isNew[stableName(r.Name)] = true
				}
			}
		}
		if change.Edited(t) || isNew[stableName(t.Name)] {
			return failed
		}
		flaky.add(t, 1)
		return passed
	}
	gone, added := pairSame(first.results(), second.results(), func(one, two result) {
		switch {
		case one.status == failed && two.status == skipped:
			put(two.Name, failed)
		case one.status == failed && two.status == passed, one.status == passed && two.status == failed:
			put(two.Name, failedOnce(two.Test))
		default:
			put(two.Name, two.status)
		}
	})
	for _, r := range added {
		put(r.Name, r.status)
	}
	// A failure that the second try does not mention has passed only if that try does not name what passes.
	passesUnnamed := !second.Broken && (second.Partial || second.Unnamed.Passed > 0 || len(second.Passed) == 0 && len(first.Passed) == 0)
	for _, r := range gone {
		switch {
		case r.status != failed:
		case !passesUnnamed:
			put(r.Name, failed)
		case failedOnce(r.Test) == failed:
			put(r.Name, failed)
			merged.Unnamed.Passed = max(0, merged.Unnamed.Passed-1)
		}
	}
	whole := Test{Location: second.Location}
	if n := first.Unnamed.Failed - second.Unnamed.Failed; n > 0 || first.Broken && !second.Broken {
		if change.Edited(whole) {
			merged.Broken, merged.Unnamed.Failed = merged.Broken || first.Broken, first.Unnamed.Failed
		} else {
			flaky.add(whole, max(n, 1))
		}
	}
	return merged
}
