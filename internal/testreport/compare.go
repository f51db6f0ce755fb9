package testreport

import (
	"path"
	"slices"
)

// Compare says how the results after a change differ from the base's. Both must come from the same command and environment.
func Compare(base, after Report, change Change) Summary {
	c := comparison{change: change, after: after}
	c.Runners, c.Totals = after.Runners(), after.Counts()
	c.NoneRan = !after.anyRan() && (base.anyRan() || after.Recognized())
	was, is := base.byLocation(), after.byLocation()

	// Where a runner counted tests without saying in which file, only its totals can be compared.
	byTotals := map[Location]bool{}
	var totals []Location
	var pairs [][2]Group
	for _, g := range after.Groups {
		pairs = append(pairs, [2]Group{was[g.Location], g})
		c.Partial = c.Partial || g.Partial
	}
	for _, g := range base.Groups {
		if _, kept := is[g.Location]; !kept {
			pairs = append(pairs, [2]Group{g, {Location: g.Location}})
		}
	}
	for _, pair := range pairs {
		if at := pair[1].Location; at.Path == "" && pair[0].Unnamed.Total()+pair[1].Unnamed.Total() > 0 {
			byTotals[at], totals = true, append(totals, at)
		}
	}
	sums := map[Location][2]Counts{}
	for _, pair := range pairs {
		old, now := pair[0], pair[1]
		whole := now.withoutPath()
		_, present := is[now.Location]
		c.group(old, now, present, byTotals[whole])
		if byTotals[whole] {
			sums[whole] = [2]Counts{sums[whole][0].plus(old.Counts()), sums[whole][1].plus(now.Counts())}
		}
	}
	for _, at := range totals {
		c.counts(at, sums[at][0], sums[at][1])
	}
	// Jest lists every file, so one that is gone shows even if other changes hide it in the totals.
	counted := c.Vanished.Count > 0
	for _, g := range base.Groups {
		file := Test{Location: g.Location}
		_, kept := is[g.Location]
		if !kept && !counted && g.Runner == Jest && g.Path != "" && byTotals[g.withoutPath()] && !change.showsRemoval(file, false) {
			c.Vanished.add(file, 1)
		}
	}
	c.explainGone()
	return c.Summary
}

// Summarize describes results for which the base's are not known. Every failure counts as new.
func Summarize(r Report) Summary {
	s := Compare(Report{}, r, Change{})
	s.New = List{}
	return s
}

type comparison struct {
	Summary
	change      Change
	after       Report
	gone, added []result
}

func (c *comparison) group(old, now Group, present, byTotals bool) {
	whole := Test{Location: now.Location}
	if now.Broken && old.Broken {
		c.KnownFailures.add(whole, 1)
	} else if now.Broken {
		c.Broken.add(whole, 1)
	}
	c.NewFailures.add(whole, now.Unnamed.Failed) // Without a name, a failure cannot be shown to be an old one.

	named := !byTotals && !old.Partial && old.Unnamed.Total()+now.Unnamed.Total() == 0
	gone, added := pairSame(old.results(), now.results(), func(was, is result) {
		switch {
		case is.status == failed && was.status == failed:
			c.KnownFailures.add(is.Test, 1)
		case is.status == failed:
			c.NewFailures.add(is.Test, 1)
		case is.status == skipped && was.status != skipped && named:
			c.NewlySkipped.add(is.Test, 1)
		}
	})
	for _, r := range added {
		if r.status == failed {
			c.NewFailures.add(r.Test, 1)
		}
	}
	switch {
	case byTotals || now.Broken:
	case named:
		c.gone, c.added = append(c.gone, gone...), append(c.added, added...)
	case !old.Partial:
		c.counts(now.Location, old.Counts(), now.Counts())
	case !present || !now.Partial && now.Counts().Total() == 0:
		c.missing(whole, 1, false)
	}
}

func (c *comparison) counts(at Location, old, now Counts) {
	whole := Test{Location: at}
	c.New.add(whole, now.Total()-old.Total())
	c.NewlySkipped.add(whole, min(now.Skipped-old.Skipped, old.Ran()-now.Ran()))
	added, unplaced := c.addedTests(at)
	c.ByCount = c.ByCount || unplaced && old.Total() > 0
	c.missing(whole, min(old.Total()+added-now.Total(), max(old.Ran()-now.Ran(), added)), false)
}

// addedTests counts the tests that the diff adds to files which the runner says that it ran, and by which its count must grow.
// unplaced means that the diff adds tests, and that the runner does not say whether it ran their files.
func (c *comparison) addedTests(at Location) (added int, unplaced bool) {
	listsFiles := at.Runner == Jest || at.Path != ""
	for _, f := range c.change.files {
		n := 0
		for _, declared := range f.declared {
			n += declared
		}
		if n <= 0 {
			continue
		}
		// Runners give paths from their own directory, so only a whole path is certain to be this file's.
		ran := slices.ContainsFunc(c.after.Groups, func(g Group) bool {
			return (g.Location == at || g.withoutPath() == at) && g.Task == "" && path.Join(g.Dir, g.Path) == f.path
		})
		if ran && listsFiles {
			added += n
		} else if f.mayHold(Test{Location: at}) {
			unplaced = true
		}
	}
	return added, unplaced
}

func (c *comparison) missing(t Test, n int, isCase bool) {
	if n > 0 && c.change.showsRemoval(t, isCase) {
		c.Removed.add(t, n)
	} else {
		c.Vanished.add(t, n)
	}
}

// explainGone sorts the tests that only one side has into renamed, removed, vanished and new ones.
func (c *comparison) explainGone() {
	renamed := func(was, is result) {
		c.Removed.add(was.Test, 1)
		if is.status == skipped && was.status != skipped {
			c.NewlySkipped.add(is.Test, 1)
		}
	}
	// A test that kept its own name has moved to another file or suite.
	gone, added := pairUp(c.gone, c.added, func(r result) result { return result{Test: Test{Location{Runner: r.Runner}, ownName(r.Test)}} }, renamed)

	// A case that is numbered by its place gets a new name when another is added before it.
	gone, added = pairUp(gone, added, withoutCaseNumbers, func(_, _ result) {})

	// A case that gave way to another case of the same test, with no edit to that test, has a generated name.
	gone, added = pairUp(gone, added, func(r result) result {
		if outer := parents(r.Test); len(outer) > 0 && hasCases(r.Runner) && r.status != skipped && !c.change.Edited(r.Test) {
			return result{Test: outer[0]}
		}
		return result{}
	}, func(_, _ result) {})

	skippedNow, hasCase := c.index(len(gone) > 0)
	var removed []result
	for _, r := range gone {
		outer := parents(r.Test)
		inSkipped := false
		for _, parent := range outer {
			inSkipped = inSkipped || skippedNow[parent]
		}
		switch {
		case r.status == skipped: // It did not run before either.
		case inSkipped:
			c.NewlySkipped.add(r.Test, 1)
		case c.change.showsRemoval(r.Test, len(outer) > 0 && hasCase[outer[0]]):
			removed = append(removed, r)
		default:
			c.Vanished.add(r.Test, 1)
		}
	}
	removed, added = pairUp(removed, added, func(r result) result {
		if r.status == skipped {
			return result{}
		}
		return result{Test: Test{Location: r.Location}}
	}, renamed)
	for _, r := range removed {
		c.Removed.add(r.Test, 1)
	}
	for _, r := range added {
		c.New.add(r.Test, 1)
	}
}

// hasCases reports whether a runner's nested names are cases of one test, rather than tests in a suite.
func hasCases(r Runner) bool { return r == Go || r == Pytest || r == JUnit }

func ownName(t Test) string {
	if hasCases(t.Runner) {
		return t.Name
	}
	return identifier(t)
}

// index finds the tests that are now skipped, and those of which some case still runs.
func (c *comparison) index(needed bool) (skippedNow, hasCase map[Test]bool) {
	if !needed {
		return nil, nil
	}
	skippedNow, hasCase = map[Test]bool{}, map[Test]bool{}
	for _, g := range c.after.Groups {
		for _, r := range g.results() {
			if r.status == skipped {
				skippedNow[r.Test] = true
			} else if outer := parents(r.Test); len(outer) > 0 && hasCases(r.Runner) {
				hasCase[outer[0]] = true
			}
		}
	}
	return skippedNow, hasCase
}
