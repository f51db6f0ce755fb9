package plan

import (
	"slices"

	"belay/internal/pattern"
)

func (p Plan) index() map[string]int {
	index := make(map[string]int, len(p.Steps))
	for i, s := range slices.Backward(p.Steps) {
		index[s.ID] = i
	}
	return index
}

// sorted gives the steps as they were written, except that each comes after
// those it needs. It also gives the ids along a cycle, if there is one.
// It is a depth-first search: meeting a step that was entered but not yet left closes a cycle.
func (p Plan) sorted() (order []int, cycle []string) {
	index := p.index()
	entered, left := make([]bool, len(p.Steps)), make([]bool, len(p.Steps))
	var trail []string
	var visit func(i int)
	visit = func(i int) {
		id := p.Steps[i].ID
		if entered[i] {
			if !left[i] && cycle == nil {
				cycle = append(slices.Clone(trail[slices.Index(trail, id):]), id)
			}
			return
		}
		entered[i], trail = true, append(trail, id)
		for _, need := range p.Steps[i].Needs {
			if j, ok := index[need]; ok {
				visit(j)
			}
		}
		left[i], trail, order = true, trail[:len(trail)-1], append(order, i)
	}
	for i := range p.Steps {
		visit(i)
	}
	return order, cycle
}

// Order lists the steps so that each comes after all that After gives for it.
func (p Plan) Order() []string {
	order, _ := p.sorted()
	ids := make([]string, len(order))
	for n, i := range order {
		ids[n] = p.Steps[i].ID
	}
	return ids
}

// After gives, for every step, those that must be gated first: the steps that
// it needs, and the earlier ones in Order whose scopes overlap its own.
func (p Plan) After() map[string][]string {
	order, _ := p.sorted()
	index := p.index()
	after := make(map[string][]string, len(order))
	earlier := scopeIndex{at: map[string][]scopeEntry{}, below: map[string][]scopeEntry{}}
	waits := make([]bool, len(order))
	for n, i := range order {
		s := p.Steps[i]
		clear(waits)
		for _, need := range s.Needs {
			if j, ok := index[need]; ok {
				waits[j] = true
			}
		}
		for _, scope := range s.Scope {
			earlier.mark(scope, waits)
		}
		for _, scope := range s.Scope {
			earlier.add(scopeEntry{i, scope})
		}
		var ids []string
		for _, j := range order[:n] {
			if waits[j] {
				ids = append(ids, p.Steps[j].ID)
			}
		}
		after[s.ID] = ids
	}
	return after
}

type scopeEntry struct {
	step  int
	scope string
}

// scopeIndex groups scopes by their base directory, so that unrelated ones are never compared.
// Two scopes can overlap only if one's base is, or is inside, the other's. So at holds the
// scopes with exactly a given base, and below those whose base is inside it.
type scopeIndex struct{ at, below map[string][]scopeEntry }

func (index scopeIndex) add(x scopeEntry) {
	base := pattern.Base(x.scope)
	index.at[base] = append(index.at[base], x)
	for _, dir := range parentDirs(base) {
		index.below[dir] = append(index.below[dir], x)
	}
}

// mark sets steps[i] for each step i that has a scope which overlaps this one.
func (index scopeIndex) mark(scope string, steps []bool) {
	base := pattern.Base(scope)
	near := [][]scopeEntry{index.at[base], index.below[base]}
	for _, dir := range parentDirs(base) {
		near = append(near, index.at[dir])
	}
	for _, list := range near {
		for _, x := range list {
			steps[x.step] = steps[x.step] || pattern.Overlap(scope, x.scope)
		}
	}
}

// parentDirs lists the directories that hold a path, the root being "".
func parentDirs(path string) []string {
	var dirs []string
	for i, c := range []byte(path) {
		if i == 0 || c == '/' {
			dirs = append(dirs, path[:i])
		}
	}
	return dirs
}

// Levels groups the steps for drawing: each waits only for steps of earlier levels.
func (p Plan) Levels() [][]string {
	var levels [][]string
	after, depth := p.After(), map[string]int{}
	for _, id := range p.Order() {
		level := 0
		for _, first := range after[id] {
			level = max(level, depth[first]+1)
		}
		if level == len(levels) {
			levels = append(levels, nil)
		}
		depth[id], levels[level] = level, append(levels[level], id)
	}
	return levels
}

// Dependents lists, in Order, the steps that need a step directly or through others.
func (p Plan) Dependents(id string) []string {
	var ids []string
	order, _ := p.sorted()
	reached := map[string]bool{id: true}
	for _, i := range order {
		if s := p.Steps[i]; slices.ContainsFunc(s.Needs, func(need string) bool { return reached[need] }) {
			reached[s.ID], ids = true, append(ids, s.ID)
		}
	}
	return ids
}

// Ancestors lists, in Order, the steps that a step comes after directly or through others.
func (p Plan) Ancestors(id string) []string {
	order, after := p.Order(), p.After()
	reached := map[string]bool{id: true}
	for _, step := range slices.Backward(order) {
		if reached[step] {
			for _, first := range after[step] {
				reached[first] = true
			}
		}
	}
	return slices.DeleteFunc(order, func(step string) bool { return step == id || !reached[step] })
}
