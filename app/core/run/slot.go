package run

import (
	"fmt"
	"slices"
	"sort"

	"github.com/google/uuid"
)

// Slot is what a run under a concurrency limit needs before it may begin.
type Slot struct {
	Key string `json:"key,omitempty"`
}

// Wait says that a child run is queued in a lane, and that a run above it holds a slot meanwhile.
type Wait struct {
	Run, Holder      uuid.UUID
	Lane, HolderLane string
	Limit            int
}

// Deadlocked picks the queued children that must fail for the others ever to start.
// The waits come oldest first, and it is the one that closes a circle that fails.
func Deadlocked(waits []Wait) (deadlockedRuns []uuid.UUID) {
	// Children that wait in one lane under the same holders share their fate, so the first stands for all.
	var kinds [][]Wait
	kindOf, members := map[string]uuid.UUID{}, map[uuid.UUID][]uuid.UUID{}
	for waits = stuck(waits); len(waits) > 0; {
		id, size, kind := waits[0].Run, 0, fmt.Sprint(waits[0].Lane, waits[0].Limit)
		for ; size < len(waits) && waits[size].Run == id; size++ {
			kind += string(waits[size].Holder[:])
		}
		if _, known := kindOf[kind]; !known {
			kindOf[kind], kinds = id, append(kinds, waits[:size])
		}
		members[kindOf[kind]], waits = append(members[kindOf[kind]], id), waits[size:]
	}
	for {
		closer := sort.Search(len(kinds), func(i int) bool { return len(stuck(slices.Concat(kinds[:i+1]...))) > 0 })
		if closer == len(kinds) {
			return deadlockedRuns
		}
		deadlockedRuns, kinds = append(deadlockedRuns, members[kinds[closer][0].Run]...), slices.Delete(kinds, closer, closer+1)
	}
}

// stuck keeps the waits in whose lane every slot is held for the sake of another such wait.
func stuck(waits []Wait) []Wait {
	for {
		counted, blocked := map[uuid.UUID]bool{}, map[string]int{}
		for _, w := range waits {
			if !counted[w.Holder] {
				counted[w.Holder] = true
				blocked[w.HolderLane]++
			}
		}
		left := slices.DeleteFunc(slices.Clone(waits), func(w Wait) bool { return blocked[w.Lane] < w.Limit })
		if len(left) == len(waits) {
			return left
		}
		waits = left
	}
}
