package run

import (
	"fmt"
	"slices"
	"sort"

	"github.com/google/uuid"
)

// Slot is what a run under a concurrency limit must hold before it may begin.
type Slot struct {
	// Key is what the limit's key rendered to for this run. It is empty if the limit has no key.
	Key string `json:"key,omitempty"`
}

// SlotWait says that a child run is queued for a slot, while a run above it holds a slot and waits for the child.
// A lane is the set of slots that one concurrency limit has for one key.
type SlotWait struct {
	// Run is the queued child, and Holder the run above it.
	Run, Holder uuid.UUID
	// Lane is where the child is queued, and HolderLane where the holder has its slot.
	Lane, HolderLane string
	// Limit is the number of slots in Lane.
	Limit int
}

// Deadlocked returns the queued children that must fail so that the others can ever start. The waits must come
// oldest first, with those of one child together. Of the children in a deadlock, it picks the one that completed it.
func Deadlocked(waits []SlotWait) []uuid.UUID {
	var mustFail []uuid.UUID
	groups := groupWaits(blockedWaits(waits))
	for {
		first := sort.Search(len(groups), func(i int) bool { return isDeadlock(groups[:i+1]) })
		if first == len(groups) {
			return mustFail
		}
		mustFail = append(mustFail, groups[first].runs...)
		groups = slices.Delete(groups, first, first+1)
	}
}

// waitGroup has the children that are queued in one lane below the same holders. Either all of them can start
// in the end or none can, so the waits of the first one stand for all.
type waitGroup struct {
	runs  []uuid.UUID
	waits []SlotWait
}

// groupWaits returns the groups in the order of their first children.
func groupWaits(waits []SlotWait) []waitGroup {
	var groups []waitGroup
	indexByKey := map[string]int{}
	for len(waits) > 0 {
		child := waits[0].Run
		key := fmt.Append(nil, waits[0].Lane, waits[0].Limit)
		count := 0
		for count < len(waits) && waits[count].Run == child {
			key = append(key, waits[count].Holder[:]...)
			count++
		}
		i, known := indexByKey[string(key)]
		if !known {
			i = len(groups)
			indexByKey[string(key)] = i
			groups = append(groups, waitGroup{waits: waits[:count]})
		}
		groups[i].runs = append(groups[i].runs, child)
		waits = waits[count:]
	}
	return groups
}

func isDeadlock(groups []waitGroup) bool {
	var waits []SlotWait
	for _, group := range groups {
		waits = append(waits, group.waits...)
	}
	return len(blockedWaits(waits)) > 0
}

// blockedWaits returns the waits that can never end, because every slot in their lane is held by a run that
// has such a wait below it.
func blockedWaits(waits []SlotWait) []SlotWait {
	for {
		counted := map[uuid.UUID]bool{}
		blockedSlots := map[string]int{}
		for _, w := range waits {
			if !counted[w.Holder] {
				counted[w.Holder] = true
				blockedSlots[w.HolderLane]++
			}
		}
		left := slices.DeleteFunc(slices.Clone(waits), func(w SlotWait) bool { return blockedSlots[w.Lane] < w.Limit })
		if len(left) == len(waits) {
			return left
		}
		waits = left
	}
}
