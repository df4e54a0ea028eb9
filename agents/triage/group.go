package triage

import (
	"maps"
	"slices"
)

// groupDuplicates joins the issues that are linked as duplicates, directly or
// through others. Each group is in the order of its numbers, and the groups are
// in the order of their first entries.
func groupDuplicates(entries []Entry) [][]int {
	linked := map[int][]int{}
	for _, e := range entries {
		for _, other := range e.Duplicates {
			linked[e.Number] = append(linked[e.Number], other)
			linked[other] = append(linked[other], e.Number)
		}
	}
	groups := [][]int{}
	for _, e := range entries {
		members := map[int]bool{}
		for queue := slices.Clone(linked[e.Number]); len(queue) > 0; queue = queue[1:] {
			number := queue[0]
			members[number] = true
			queue = append(queue, linked[number]...)
			delete(linked, number)
		}
		if len(members) > 0 {
			groups = append(groups, slices.Sorted(maps.Keys(members)))
		}
	}
	return groups
}
