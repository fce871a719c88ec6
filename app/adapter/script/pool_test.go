package script

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestOwnersTakeTurnsAndNoneTakesEveryPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(3, time.Minute)
		ctx, cancel := context.WithCancel(t.Context())
		granted := make(chan string, 10)
		expect := func(want ...string) {
			t.Helper()
			synctest.Wait()
			var got []string
			for len(granted) > 0 {
				got = append(got, <-granted)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("places went to %v, want %v", got, want)
			}
		}
		for _, owner := range []string{"flood", "flood", "flood", "flood", "a", "b", "c"} {
			go func() {
				if p.acquire(ctx, owner) == nil {
					granted <- owner
				}
			}()
			synctest.Wait()
		}
		expect("flood", "flood", "a")
		p.release("a")
		expect("b")
		p.release("flood")
		expect("c")
		p.release("flood")
		expect("flood")

		cancel()
		expect()
		if p.taken != 3 || len(p.lines) != 0 {
			t.Errorf("%d places are taken, and %d owners wait", p.taken, len(p.lines))
		}
	})
}
