package trigger

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"millrace/app/adapter/panics"
)

func TestAnItemThatPanicsFailsAlone(t *testing.T) {
	const culprit = 13
	b := batcher[int]{do: func(_ context.Context, items []int) error {
		if slices.Contains(items, culprit) {
			panic("a fault")
		}
		return nil
	}}
	var submitting sync.WaitGroup
	for item := range 50 {
		submitting.Go(func() {
			if err := b.submit(item); errors.Is(err, panics.ErrPanicked) != (item == culprit) {
				t.Errorf("item %d: %v", item, err)
			}
		})
	}
	submitting.Wait()
}
