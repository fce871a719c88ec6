package run

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

// An Idempotency-Key is made only from what is the same when the work is done again after a restore: the first
// run's id, steps' ids and items' values. Later runs' ids, visit numbers and an item's place in its list may all differ.

// VisitRef names a visit of a run or, with a Part, one of its items or rounds.
// Visit 0 is the rendering of the run's result.
type VisitRef struct {
	Run   uuid.UUID
	Visit int
	Part
}

// Key returns a key that names this work in this run, and in no other.
func (at VisitRef) Key() string {
	if at.Part == (Part{}) {
		return fmt.Sprintf("%s-%d", at.Run, at.Visit)
	}
	return fmt.Sprintf("%s-%d-%d-%d", at.Run, at.Visit, at.Item, at.Round)
}

// KeySeed returns the seed of a run's keys. The origin names the first run in its chain of retries,
// or the work that started it as a child. earlier lists the runs that it retries.
func KeySeed(origin string, earlier []uuid.UUID) uuid.UUID {
	return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s retry %d", origin, len(earlier)))
}

// VisitKey returns the key of a visit that has no items. It is "" in a run that has no seed.
func (m Meta) VisitKey(stepID string, lap int) string {
	if m.KeySeed == uuid.Nil {
		return ""
	}
	return uuid.NewSHA1(m.KeySeed, fmt.Appendf(nil, "%s lap %d", stepID, lap)).String()
}

// WorkKey returns the key of a round, given that of its visit or item. The first round has that
// same key, so a step that gains or loses its loop doesn't send its request under a second one.
func WorkKey(base string, at VisitRef) string {
	switch {
	case base == "":
		return at.Key()
	case at.Round > 1:
		return fmt.Sprintf("%s-%d", base, at.Round)
	default:
		return base
	}
}

// SetItemKeys gives each item a key of its own. Equal items differ by how many such came before them.
func SetItemKeys(visitKey string, items []Item, now time.Time) {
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
func itemNames(items []Item, now time.Time) []string {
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

// StartKey returns what is stored with a run so that a repeat of the request which started it finds that run.
func StartKey(trigger Trigger, key string) []byte {
	sum := sha256.Sum256([]byte(string(trigger) + " " + key))
	return sum[:]
}

// RetryStartKey returns the StartKey of a run's retry. That key is why a run has at most one.
func RetryStartKey(retried uuid.UUID) []byte {
	return StartKey("retry", retried.String())
}
