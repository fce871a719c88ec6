package run

import (
	"slices"

	"millrace/app/core/value"
)

// Identity says what makes two items of a foreach the same one. It returns "" for an item that it can't tell.
type Identity struct {
	Of func(item value.JSON) string
	// Unique has it pair only items whose identity no other in either list has.
	Unique bool
}

// Match is the earlier item that an item is the same as.
type Match struct {
	// Item counts from 1, and is 0 if there is none. By is the index of the Identity that found it.
	Item, By int
}

// MatchItems pairs each current item with at most one earlier item. It tries the identities in their order, each
// on the items that are still unpaired. Items with the same identity are paired in their order.
func MatchItems(earlier, current []value.JSON, identities []Identity) []Match {
	matches := make([]Match, len(current))
	taken := make([]bool, len(earlier))
	for by, identity := range identities {
		if !slices.Contains(taken, false) || !slices.Contains(matches, Match{}) {
			break
		}
		free := groupItems(earlier, identity, func(i int) bool { return !taken[i] })
		for name, wanting := range groupItems(current, identity, func(i int) bool { return matches[i].Item == 0 }) {
			for n := range min(len(wanting), len(free[name])) {
				matches[wanting[n]] = Match{Item: free[name][n] + 1, By: by}
				taken[free[name][n]] = true
			}
		}
	}
	return matches
}

// groupItems lists the indexes of the unpaired items by their identity.
func groupItems(items []value.JSON, identity Identity, unpaired func(int) bool) map[string][]int {
	groups := map[string][]int{}
	count := map[string]int{}
	for i, item := range items {
		if !unpaired(i) && !identity.Unique {
			continue
		}
		name := identity.Of(item)
		count[name]++
		if name != "" && unpaired(i) {
			groups[name] = append(groups[name], i)
		}
	}
	for name, n := range count {
		if identity.Unique && n > 1 {
			delete(groups, name)
		}
	}
	return groups
}
