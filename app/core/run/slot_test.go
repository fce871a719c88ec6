package run

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"
)

// drains plays the lines out: a child starts and ends if a slot of its lane is held by nobody who still waits.
func drains(waits []Wait) bool {
	for len(waits) > 0 {
		i := slices.IndexFunc(waits, func(w Wait) bool {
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
		waits = slices.DeleteFunc(slices.Clone(waits), func(w Wait) bool { return w.Run == id })
	}
	return true
}

func TestHopelessFailsEnoughAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := rapid.SliceOfN(rapid.IntRange(1, 3), 3, 3).Draw(t, "limits")
		var waits []Wait
		for i, lane := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 8).Draw(t, "children") {
			for _, holder := range rapid.SliceOfNDistinct(rapid.IntRange(0, 6), 1, 2, rapid.ID).Draw(t, "above") {
				waits = append(waits, Wait{uuid.UUID{byte(i)}, uuid.UUID{0, byte(holder)}, fmt.Sprint(lane), fmt.Sprint(holder % 3), limits[lane]})
			}
		}
		without := func(ids []uuid.UUID) []Wait {
			return slices.DeleteFunc(slices.Clone(waits), func(w Wait) bool { return slices.Contains(ids, w.Run) })
		}
		hopeless := Deadlocked(waits)
		if !drains(without(hopeless)) {
			t.Fatalf("still stuck without %v", hopeless)
		}
		for i := range hopeless {
			if drains(without(slices.Delete(slices.Clone(hopeless), i, i+1))) {
				t.Fatalf("%v need not have failed", hopeless[i])
			}
		}
	})
}
