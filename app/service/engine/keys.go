package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/run"
)

// An Idempotency-Key is made only from what is the same when the work is done again after a restore: the first
// run's id, steps' ids and items' values. Later runs' ids, visit numbers and an item's place in its list may all differ.

// keySeed is the seed of a run. started names the first run of its line of retries, or the work that started it as a child.
func keySeed(started string, earlier []uuid.UUID) uuid.UUID {
	return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s retry %d", started, len(earlier)))
}

// visitKey is the key of a visit that has no items. It is "" in a run that has no seed.
func (l Lineage) visitKey(stepID string, lap int) string {
	if l.KeySeed == uuid.Nil {
		return ""
	}
	return uuid.NewSHA1(l.KeySeed, fmt.Appendf(nil, "%s lap %d", stepID, lap)).String()
}

func (j *job) visitKey() string { return j.lineage.visitKey(j.step.ID, j.visit.Lap) }

// setItemKeys gives each item a key of its own. Equal items differ by how many such came before them.
func setItemKeys(visitKey string, items []run.Item, now time.Time) {
	if visitKey == "" {
		return
	}
	visit := uuid.MustParse(visitKey)
	seen := make(map[uuid.UUID]int, len(items))
	for i, name := range itemNames(items, now) {
		key := uuid.NewSHA1(visit, []byte(name))
		seen[key]++
		if n := seen[key]; n > 1 {
			key = uuid.NewSHA1(key, fmt.Append(nil, n))
		}
		items[i].Key = key.String()
	}
}

// itemNames says what each item would be known by, were its list fetched and rendered again later:
// its id, if no other has the same, or else its value without the time of rendering.
func itemNames(items []run.Item, now time.Time) []string {
	ids := make([]string, len(items))
	count := map[string]int{}
	for i, item := range items {
		ids[i] = itemID(item.Value)
		count[ids[i]]++
	}
	renderedAt := now.UTC().Format(time.RFC3339)
	names := make([]string, len(items))
	for i, item := range items {
		if ids[i] != "" && count[ids[i]] == 1 {
			names[i] = "id " + ids[i]
		} else {
			names[i] = strings.ReplaceAll(string(item.Value), renderedAt, "(now)")
		}
	}
	return names
}

// workKey is the key of a round, given that of its visit or item. The first round has that same
// key, so a step that gains or loses its loop doesn't send its request under a second one.
func workKey(base string, at Place) string {
	switch {
	case base == "":
		return placeKey(at)
	case at.Round > 1:
		return fmt.Sprintf("%s-%d", base, at.Round)
	default:
		return base
	}
}

// placeKey names a piece of work in one run, and no other.
func placeKey(at Place) string {
	if at.Part == (run.Part{}) {
		return fmt.Sprintf("%s-%d", at.Run, at.Visit)
	}
	return fmt.Sprintf("%s-%d-%d-%d", at.Run, at.Visit, at.Item, at.Round)
}
