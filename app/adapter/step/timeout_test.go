package step

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestATimeoutLeavesOutTheTimeInWhichItsClockIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause := errors.New("too slow")
		began := time.Now()
		clock, release := withTimeout(t.Context(), 10*time.Second, cause)
		defer release()

		time.Sleep(4 * time.Second)
		restartFirst := clock.stopClock()
		restartSecond := clock.stopClock()
		time.Sleep(time.Minute)
		restartFirst()
		time.Sleep(time.Minute)
		restartSecond()
		deadline, _ := clock.Deadline()

		<-clock.Done()
		if time.Since(began) != 130*time.Second || !deadline.Equal(time.Now()) || clock.used() != 10*time.Second {
			t.Errorf("it ended after %s, having used %s, with the deadline %s", time.Since(began), clock.used(), deadline)
		}
		if !errors.Is(context.Cause(clock), cause) {
			t.Errorf("its cause is %v", context.Cause(clock))
		}
	})
}
