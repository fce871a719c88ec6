package memory

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const mb = 1 << 20

func wantUsage(t *testing.T, b *Budget, bytes, waiting int) {
	t.Helper()
	synctest.Wait()
	if gotBytes, gotWaiting := b.Usage(); gotBytes != bytes || gotWaiting != waiting {
		t.Fatalf("%d bytes are taken and %d wait; want %d and %d", gotBytes, gotWaiting, bytes, waiting)
	}
}

// take starts a piece of work that takes bytes, and may have to wait for them.
func take(t *testing.T, b *Budget, lane Lane, bytes int) (ctx context.Context, release func()) {
	ctx, release = b.WithShare(t.Context(), lane)
	go func() { _ = Take(ctx, bytes) }()
	synctest.Wait()
	return ctx, release
}

func TestOneShareOfEachLaneMayOverdraw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(40 * mb)
		take(t, b, Attempts, 30*mb)
		_, release := take(t, b, Attempts, 50*mb)
		take(t, b, Attempts, 20*mb)
		take(t, b, Attempts, 21*mb)
		wantUsage(t, b, 80*mb, 2)
		_, releaseRequest := take(t, b, Requests, 5*mb)
		wantUsage(t, b, 85*mb, 2)
		releaseRequest()
		release()
		wantUsage(t, b, 50*mb, 1)
	})
}

func TestSmallAndMediumValuesPassLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(40 * mb)
		take(t, b, Attempts, 28*mb)
		take(t, b, Attempts, 4*mb)
		take(t, b, Attempts, 4*mb)
		take(t, b, Attempts, mb)
		wantUsage(t, b, 33*mb, 1)

		b.mu.Lock() // A small value doesn't even need the lock.
		defer b.mu.Unlock()
		ctx, release := b.WithShare(t.Context(), Attempts)
		defer release()
		text, err := io.ReadAll(NewReader(ctx, strings.NewReader(strings.Repeat("x", Small)), mb))
		if err != nil || len(text) != Small || TakeForText(ctx, Small) != nil {
			t.Errorf("read %d bytes: %v", len(text), err)
		}
	})
}

// If these could deadlock, synctest would say so.
func TestWorkThatNeedsMoreAlwaysEndsAndStaysBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, size = 8 * mb, 2 * mb
		b := NewBudget(limit)
		text := strings.Repeat("x", size)
		var all sync.WaitGroup
		for range 50 {
			all.Go(func() {
				ctx, release := b.WithShare(t.Context(), Attempts)
				defer release()
				if err := Take(ctx, mb); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Second)
				if n, err := io.Copy(io.Discard, NewReader(ctx, strings.NewReader(text), 16*mb)); n != size || err != nil {
					t.Errorf("read %d bytes: %v", n, err)
				}
				time.Sleep(time.Second)
				if used, _ := b.Usage(); used < mb+copies*size || used > limit+mb+copies*growth*size {
					t.Errorf("%d bytes are taken", used)
				}
			})
		}
		all.Wait()
		wantUsage(t, b, 0, 0)
	})
}

func TestBytesAreGivenBackOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(40 * mb)
		ctx, release := take(t, b, Attempts, mb)
		part, releasePart := WithPart(ctx)
		_, _ = io.Copy(io.Discard, NewReader(part, strings.NewReader(strings.Repeat("x", 2*mb)), 16*mb))
		wantUsage(t, b, mb+copies*2*mb, 0)
		releasePart()
		wantUsage(t, b, mb, 0)

		late, releaseLate := WithPart(ctx)
		_ = Take(late, mb)
		release()
		releaseLate()
		_ = Take(ctx, mb)
		wantUsage(t, b, 0, 0)
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(mb)
		take(t, b, Attempts, 2*mb)
		ctx, _ := b.WithShare(t.Context(), Attempts)
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if err := Take(ctx, mb); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		wantUsage(t, b, 2*mb, 0)
	})
}

func TestAWaitStopsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(mb)
		_, release := take(t, b, Attempts, 2*mb)
		time.AfterFunc(time.Minute, release)

		var stoppedFor time.Duration
		ctx, _ := b.WithShare(t.Context(), Attempts)
		ctx = WithClock(ctx, func() func() {
			stoppedAt := time.Now()
			return func() { stoppedFor += time.Since(stoppedAt) }
		})
		if err := Take(ctx, mb); err != nil || stoppedFor != time.Minute {
			t.Errorf("the clock was stopped for %s: %v", stoppedFor, err)
		}
	})
}
