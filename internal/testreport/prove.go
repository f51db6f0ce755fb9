package testreport

// Proof says which of a change's tests need the rest of that change.
type Proof struct {
	// Proved lists the tests that the change added or edited, that fail without the rest of it, and that pass with it.
	Proved List
	// Unbuilt lists the files or packages that only failed to build or load without it, which proves nothing.
	Unbuilt List
}

// Prove compares a run of the change's tests on the base's code with a run of the whole change, which must have passed.
func Prove(without, with Report, change Change) Proof {
	var p Proof
	after := with.byLocation()
	namesAll := !with.Truncated && with.Counts().Total() > 0
	for _, g := range with.Groups {
		namesAll = namesAll && !g.Partial && g.Unnamed.Total() == 0
	}
	for _, g := range without.Groups {
		if g.Broken && !after[g.Location].Broken {
			p.Unbuilt.add(Test{Location: g.Location}, 1)
		}
		prove := func(was, is result) {
			if was.status == failed && is.status == passed && change.Edited(was.Test) {
				p.Proved.add(was.Test, 1)
			}
		}
		gone, _ := pairSame(g.results(), after[g.Location].results(), prove)
		for _, r := range gone {
			if !namesAll && with.anyRan() {
				prove(r, result{status: passed})
			}
		}
	}
	return p
}
