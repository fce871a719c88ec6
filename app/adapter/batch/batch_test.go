package batch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"millrace/app/adapter/background"
	"millrace/app/adapter/panics"
)

// submitTogether holds up the write of item 0 until items 1 to count are waiting. It returns each item's error,
// and the sizes of the batches that were tried after the first.
func submitTogether(t *testing.T, count int, write func([]int) error) (results []error, sizes []int) {
	loops := background.NewGroup()
	defer loops.Stop()
	release := make(chan struct{})
	b := Start(loops, Config[int]{Name: "test", Timeout: time.Minute, Write: func(_ context.Context, items []int) error {
		if items[0] == 0 {
			<-release
			return nil
		}
		sizes = append(sizes, len(items))
		return write(items)
	}})
	var submitting sync.WaitGroup
	results = make([]error, count+1)
	for item := range results {
		submitting.Go(func() { results[item] = b.Submit(t.Context(), item, 0) })
		synctest.Wait()
	}
	close(release)
	submitting.Wait()
	return results, sizes
}

func TestItemsThatArriveDuringAWriteShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, sizes := submitTogether(t, 40, func([]int) error { return nil })
		if err := errors.Join(results...); err != nil || !slices.Equal(sizes, []int{40}) {
			t.Errorf("batches of %v, error %v", sizes, err)
		}
	})
}

func TestAnItemThatPanicsFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const culprit = 13
		results, _ := submitTogether(t, 40, func(items []int) error {
			if slices.Contains(items, culprit) {
				panic("a fault")
			}
			return nil
		})
		for item, err := range results {
			if (item == culprit) != errors.Is(err, panics.ErrPanicked) {
				t.Errorf("item %d: %v", item, err)
			}
		}
	})
}

func TestAnOutageFailsTheBatchWithoutHalvingIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, sizes := submitTogether(t, 8, func([]int) error { return context.DeadlineExceeded })
		if !errors.Is(results[8], context.DeadlineExceeded) || !slices.Equal(sizes, []int{8}) {
			t.Errorf("batches of %v, error %v", sizes, results[8])
		}
	})
}

func TestALargeItemHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loops := background.NewGroup()
		defer loops.Stop()
		release := make(chan struct{})
		defer close(release)
		b := Start(loops, Config[string]{Name: "test", Timeout: time.Minute, Write: func(_ context.Context, items []string) error {
			if items[0] == "large" {
				<-release
			}
			return nil
		}})
		go func() { _ = b.Submit(t.Context(), "large", MaxBytes+1) }()
		synctest.Wait()
		if err := b.Submit(t.Context(), "small", 1); err != nil {
			t.Error(err)
		}
	})
}
