package value

import (
	"testing"
	"testing/synctest"
)

func TestLargeValuesWaitForRoomAndSmallOnesDoNot(t *testing.T) {
	defer func(shared chan struct{}) { room = shared }(room)
	synctest.Test(t, func(t *testing.T) {
		room = make(chan struct{}, 1)
		done, entered := AcquireParseSlot(large), make(chan int, 2)
		for _, size := range []int{large, large - 1} {
			go func() {
				defer AcquireParseSlot(size)()
				entered <- size
			}()
		}
		if synctest.Wait(); len(entered) != 1 || <-entered != large-1 {
			t.Error("with no room, the small value should go ahead, and alone")
		}
		done()
		if synctest.Wait(); len(entered) != 1 || len(room) != 0 {
			t.Error("the large value should have had the room, and left it")
		}
	})
}
