package value

import (
	"testing"
	"testing/synctest"

	"golang.org/x/sync/semaphore"
)

func TestLargeTextsWaitForASlotAndSmallOnesDoNot(t *testing.T) {
	shared := parseSlots
	t.Cleanup(func() { parseSlots = shared })
	synctest.Test(t, func(t *testing.T) {
		parseSlots = semaphore.NewWeighted(1)
		release := AcquireParseSlot(largeText)
		parsed := make(chan int, 2)
		for _, size := range []int{largeText, largeText - 1} {
			go func() {
				defer AcquireParseSlot(size)()
				parsed <- size
			}()
		}
		synctest.Wait()
		if len(parsed) != 1 || <-parsed != largeText-1 {
			t.Error("with no free slot, only the small text should be parsed")
		}
		release()
		synctest.Wait()
		if len(parsed) != 1 {
			t.Error("the large text should be parsed once the slot is free")
		}
		if !parseSlots.TryAcquire(1) {
			t.Error("the slot was not released")
		}
	})
}
