package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func step(id, scope string, needs ...string) Step {
	return Step{ID: id, Goal: id, Scope: []string{scope}, Checks: []Check{{Run: "true"}}, Needs: needs}
}

func TestGraph(t *testing.T) {
	p := Plan{Steps: []Step{step("a", "x", "c"), step("b", "y"), step("c", "x/z"), step("d", "x/*.go"), step("e", "w", "a")}}
	equal(t, p.After(), map[string][]string{"a": {"c"}, "b": nil, "c": nil, "d": {"a"}, "e": {"a"}})
	equal(t, p.Levels(), [][]string{{"c", "b"}, {"a"}, {"d", "e"}})
	equal(t, p.Dependents("c"), []string{"a", "e"})
	equal(t, p.Ancestors("d"), []string{"c", "a"})
}

func TestAfterOrdersExactlyNeedsAndOverlaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scopes := []string{".", "a", "a/b", "a/b/c.go", "a/*.go", "**/*.md", "b", "b/[id].ts", "*/b", "c/{x,y}"}
	for range 200 {
		var p Plan
		for i := range 8 {
			p.Steps = append(p.Steps, step(fmt.Sprint(i), scopes[random.IntN(len(scopes))]))
			if i > 0 && random.IntN(2) == 0 {
				p.Steps[i].Needs = []string{fmt.Sprint(random.IntN(i))}
			}
		}
		random.Shuffle(len(p.Steps), func(i, j int) { p.Steps[i], p.Steps[j] = p.Steps[j], p.Steps[i] })
		after, order := p.After(), p.Order()
		for _, a := range p.Steps {
			for _, b := range p.Steps {
				earlier := slices.Index(order, b.ID) < slices.Index(order, a.ID)
				if want := slices.Contains(a.Needs, b.ID) || earlier && Overlap(a, b); slices.Contains(after[a.ID], b.ID) != want {
					t.Fatalf("%s after %s is not %v in %+v", a.ID, b.ID, want, p)
				}
			}
		}
	}
}

func BenchmarkLargestPlan(b *testing.B) {
	for name, scope := range map[string]string{"separate": "pkg/%d", "overlapping": "**/%d"} {
		p := Plan{Goal: "g"}
		for i := range MaxSteps {
			p.Steps = append(p.Steps, step(fmt.Sprint(i), fmt.Sprintf(scope, i)))
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.After()
			}
		})
	}
}

func TestCompare(t *testing.T) {
	before := Plan{Goal: "g", Steps: []Step{step("a", "x"), step("b", "y")}}
	after := Plan{Goal: "g", Steps: []Step{step("a", "z"), step("c", "w", "a")}}
	after.Steps[0].Network, after.Steps[0].Tests = true, TestsAllow
	equal(t, Compare(before, before), nil)
	equal(t, Compare(before, after), []string{
		"step b removed", "step a: scope removed: x", "step a: scope added: z", "step a: network: false → true",
		"step c added: c", "step c: scope added: w", "step c: check added: true", "step c: need added: a",
	})
}
