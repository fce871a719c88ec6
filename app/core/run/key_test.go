package run

import (
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/value"
)

func TestAListThatIsRenderedAgainGivesEachItemItsKey(t *testing.T) {
	keys := func(now time.Time, values ...value.JSON) (keys []string) {
		items := make([]Item, len(values))
		for i, v := range values {
			items[i].Value = v
		}
		SetItemKeys(uuid.Max.String(), items, now)
		for _, item := range items {
			keys = append(keys, item.Key)
		}
		return keys
	}
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	first := keys(noon, `{"id":1,"views":5}`, `{"id":2,"n":1}`, `{"id":2,"n":2}`, `["2030-01-01T12:00:00Z"]`, `"a"`)
	again := keys(noon.Add(time.Hour), `"a"`, `["2030-01-01T13:00:00Z"]`, `{"id":2,"n":2}`, `{"id":2,"n":1}`, `{"id":1,"views":6}`)
	slices.Reverse(again)
	if !slices.Equal(first, again) || len(slices.Compact(slices.Sorted(slices.Values(first)))) != len(first) {
		t.Errorf("got %v, and then %v", first, again)
	}
}
