package plan

import "slices"

// DistinctGroups drops each list of checks that is empty, or whose checks another list
// also runs. The lists that remain can run side by side, each in its own order.
func DistinctGroups(groups [][]Check) (distinct [][]Check) {
	covers := func(group, other []Check) bool {
		return !slices.ContainsFunc(other, func(c Check) bool { return !slices.Contains(group, c) })
	}
	for _, group := range groups {
		if len(group) == 0 || slices.ContainsFunc(distinct, func(kept []Check) bool { return covers(kept, group) }) {
			continue
		}
		distinct = append(slices.DeleteFunc(distinct, func(kept []Check) bool { return covers(group, kept) }), group)
	}
	return distinct
}
