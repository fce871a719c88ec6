package run

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"
)

// drains reports whether every child starts in the end. A child starts, and ends, once some slot of its lane is not
// held by a run that still waits.
func drains(waits []SlotWait) bool {
	for len(waits) > 0 {
		i := slices.IndexFunc(waits, func(w SlotWait) bool {
			holders := map[uuid.UUID]bool{}
			for _, other := range waits {
				if other.HolderLane == w.Lane {
					holders[other.Holder] = true
				}
			}
			return len(holders) < w.Limit
		})
		if i < 0 {
			return false
		}
		id := waits[i].Run
		waits = slices.DeleteFunc(slices.Clone(waits), func(w SlotWait) bool { return w.Run == id })
	}
	return true
}

func TestDeadlockedFailsEnoughAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := rapid.SliceOfN(rapid.IntRange(1, 3), 3, 3).Draw(t, "limits")
		var waits []SlotWait
		for i, lane := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 8).Draw(t, "children") {
			for _, holder := range rapid.SliceOfNDistinct(rapid.IntRange(0, 6), 1, 2, rapid.ID).Draw(t, "above") {
				waits = append(waits, SlotWait{
					Run:        uuid.UUID{byte(i)},
					Holder:     uuid.UUID{0, byte(holder)},
					Lane:       fmt.Sprint(lane),
					HolderLane: fmt.Sprint(holder % 3),
					Limit:      limits[lane],
				})
			}
		}
		without := func(ids []uuid.UUID) []SlotWait {
			return slices.DeleteFunc(slices.Clone(waits), func(w SlotWait) bool { return slices.Contains(ids, w.Run) })
		}
		mustFail := Deadlocked(waits)
		if !drains(without(mustFail)) {
			t.Fatalf("still stuck without %v", mustFail)
		}
		for i := range mustFail {
			if drains(without(slices.Delete(slices.Clone(mustFail), i, i+1))) {
				t.Fatalf("%v need not have failed", mustFail[i])
			}
		}
	})
}
