package run

import (
	"slices"

	"millrace/app/core/value"
)

// Identity is one way to recognise an item of a foreach in an earlier run's list.
type Identity struct {
	// Of returns a text that is equal for items that are the same, or "" if it can't identify the item.
	Of func(item value.JSON) string
	// Unique pairs an item only if no other item in its list has the same identity.
	Unique bool
}

// Match is the earlier item that an item is the same as.
type Match struct {
	// Item counts from 1, and is 0 if no earlier item matches.
	Item int
	// By is the index of the Identity that found the match.
	By int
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
		earlierGroups := groupItems(earlier, identity, func(i int) bool { return !taken[i] })
		currentGroups := groupItems(current, identity, func(i int) bool { return matches[i].Item == 0 })
		for name, unpaired := range currentGroups {
			free := earlierGroups[name]
			for n := range min(len(unpaired), len(free)) {
				matches[unpaired[n]] = Match{Item: free[n] + 1, By: by}
				taken[free[n]] = true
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
