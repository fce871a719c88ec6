package run

import (
	"slices"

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

// Hopeless picks the queued children that must fail for the others ever to start.
// The waits come oldest first, and it is the one that closes a circle that fails.
func Hopeless(waits []Wait) (hopeless []uuid.UUID) {
	var kept []Wait
	for waits = stuck(waits); len(waits) > 0; {
		id, size := waits[0].Run, 1
		for size < len(waits) && waits[size].Run == id {
			size++
		}
		if with := slices.Concat(kept, waits[:size]); len(stuck(with)) > 0 {
			hopeless = append(hopeless, id)
		} else {
			kept = with
		}
		waits = waits[size:]
	}
	return hopeless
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
