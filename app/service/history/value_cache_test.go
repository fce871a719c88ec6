package history

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"millrace/app/adapter/memory"
)

func TestAReaderThatGoesAwayFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := newValueCache(memory.NewBudget(64 << 20))
		defer cache.entries.StopAllGoroutines()
		key := valueKey{kind: "output"}

		page, leave := context.WithCancel(t.Context())
		go func() {
			_, err := cache.get(page, key, 10, func(ctx context.Context) (string, error) {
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
			got, _ := cache.get(t.Context(), key, 10, func(context.Context) (string, error) { return `"the output"`, nil })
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
	cache := newValueCache(memory.NewBudget(64 << 20))
	reads := 0
	for range 3 {
		got, err := cache.get(t.Context(), valueKey{kind: "inputs"}, 10, func(context.Context) (string, error) {
			reads++
			return `true`, nil
		})
		if got != true || err != nil || reads != 1 {
			t.Fatalf("got %v and %v after %d reads", got, err, reads)
		}
	}
}

// largeList is a text of a little over memory.Large.
var largeList = "[" + strings.Repeat(`"0123456789abcdef0123456789abcdef",`, memory.Large/34) + "1]"

// loopOver reads large values in one attempt after another, as a run's loop does.
func loopOver(t *testing.T, cache valueCache, rounds int, reads *atomic.Int32, keys ...valueKey) {
	for range rounds {
		ctx, release := cache.large.budget.WithShare(t.Context(), memory.Attempts)
		for _, key := range keys {
			got, err := cache.get(ctx, key, len(largeList), func(context.Context) (string, error) {
				reads.Add(1)
				return largeList, nil
			})
			if _, isList := got.([]any); !isList || err != nil {
				t.Errorf("got a %T and %v", got, err)
			}
		}
		time.Sleep(100 * time.Millisecond)
		release()
		time.Sleep(100 * time.Millisecond)
	}
}

// withSmallCache runs a test on a cache with room for two or three large lists, which must be empty some time later.
func withSmallCache(t *testing.T, test func(*testing.T, valueCache)) {
	synctest.Test(t, func(t *testing.T) {
		budget := memory.NewBudget(10 * memory.Large)
		cache := newValueCache(budget)
		defer cache.entries.StopAllGoroutines()
		test(t, cache)
		time.Sleep(2 * valueCacheIdle)
		if bytes, waiting := budget.Usage(); bytes != 0 || waiting != 0 || len(cache.large.entries) != 0 {
			t.Errorf("%d bytes are still taken, %d wait, and %d values are kept", bytes, waiting, len(cache.large.entries))
		}
	})
}

func TestLargeValuesThatDoNotFitWaitAndAreReadOnce(t *testing.T) {
	withSmallCache(t, func(t *testing.T, cache valueCache) {
		var reads atomic.Int32
		var runs sync.WaitGroup
		for visit := range 10 {
			runs.Go(func() { loopOver(t, cache, 20, &reads, valueKey{visit: visit}) })
			runs.Go(func() { loopOver(t, cache, 20, &reads, valueKey{visit: visit}) })
		}
		time.Sleep(time.Second)
		if _, waiting := cache.large.budget.Usage(); waiting < 5 {
			t.Errorf("only %d values wait", waiting)
		}
		runs.Wait()
		if reads.Load() != 10 {
			t.Errorf("10 values were read %d times", reads.Load())
		}
	})
}

func TestLongLoopsLetAnotherValueHaveItsTurn(t *testing.T) {
	withSmallCache(t, func(t *testing.T, cache valueCache) {
		var reads atomic.Int32
		var runs sync.WaitGroup
		for visit := range 4 {
			runs.Go(func() { loopOver(t, cache, 400, &reads, valueKey{visit: visit}) })
		}
		time.Sleep(time.Second)
		began := time.Now()
		loopOver(t, cache, 1, &reads, valueKey{visit: 4})
		if took := time.Since(began); took > contendedTurn+time.Second {
			t.Errorf("it waited for %s", took)
		}
		runs.Wait()
	})
}

func TestAttemptsThatNeedMoreValuesThanFitAllEnd(t *testing.T) {
	withSmallCache(t, func(t *testing.T, cache valueCache) {
		var reads atomic.Int32
		var runs sync.WaitGroup
		for i := range 5 {
			keys := []valueKey{{visit: i}, {visit: (i + 1) % 5}, {visit: (i + 2) % 5}, {visit: (i + 3) % 5}}
			runs.Go(func() { loopOver(t, cache, 1, &reads, keys...) })
		}
		runs.Wait()
	})
}

func TestALargeValueThatNobodyWantsAnyMoreIsNotRead(t *testing.T) {
	withSmallCache(t, func(t *testing.T, cache valueCache) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := cache.get(ctx, valueKey{}, memory.Large, func(ctx context.Context) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		loopOver(t, cache, 1, new(atomic.Int32), valueKey{})
	})
}
