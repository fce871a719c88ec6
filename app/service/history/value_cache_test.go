package history

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestAReaderThatGoesAwayFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := newValueCache()
		defer cache.entries.StopAllGoroutines()
		key := valueKey{kind: "output"}

		page, leave := context.WithCancel(t.Context())
		go func() {
			_, err := cache.get(page, key, func(ctx context.Context) (string, error) {
				<-ctx.Done()
				return "", ctx.Err()
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("the page got %v", err)
			}
		}()
		synctest.Wait()

		forStep := make(chan any)
		go func() {
			got, _ := cache.get(t.Context(), key, func(context.Context) (string, error) { return `"the output"`, nil })
			forStep <- got
		}()
		synctest.Wait()

		leave()
		if got := <-forStep; got != "the output" {
			t.Errorf("the step got %v", got)
		}
	})
}

func TestAValueIsReadOnce(t *testing.T) {
	cache := newValueCache()
	reads := 0
	for range 3 {
		got, err := cache.get(t.Context(), valueKey{kind: "inputs"}, func(context.Context) (string, error) {
			reads++
			return `true`, nil
		})
		if got != true || err != nil || reads != 1 {
			t.Fatalf("got %v and %v after %d reads", got, err, reads)
		}
	}
}
