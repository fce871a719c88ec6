package run_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

var (
	byText   = run.Identity{Of: func(item value.JSON) string { return string(item) }}
	byLetter = run.Identity{Of: func(item value.JSON) string { return string(item[:1]) }, Unique: true}
)

func TestItemsMatchByTheSurestIdentityFirst(t *testing.T) {
	earlier := []value.JSON{"a1", "a1", "b1", "c1", "c2"}
	current := []value.JSON{"b2", "a1", "c1", "c3", "a1", "a1"}
	got := fmt.Sprint(run.MatchItems(earlier, current, []run.Identity{byText, byLetter}))
	if want := "[{3 1} {1 0} {4 0} {0 0} {2 0} {0 0}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoEarlierItemIsMatchedTwice(t *testing.T) {
	items := rapid.SliceOf(rapid.SampledFrom([]value.JSON{"a1", "a2", "b1", "b2", "c1", "d1"}))
	rapid.Check(t, func(t *rapid.T) {
		earlier := items.Draw(t, "earlier")
		current := items.Draw(t, "current")
		identities := []run.Identity{byText, byLetter}
		taken := map[int]bool{}
		for i, match := range run.MatchItems(earlier, current, identities) {
			if match.Item == 0 {
				continue
			}
			of := identities[match.By].Of
			if taken[match.Item] || of(earlier[match.Item-1]) != of(current[i]) {
				t.Fatalf("item %d got %+v", i, match)
			}
			taken[match.Item] = true
		}
	})
}
