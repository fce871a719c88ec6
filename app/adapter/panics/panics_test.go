package panics_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"millrace/app/adapter/panics"
)

func TestCatch(t *testing.T) {
	tests := map[string]struct {
		work func() error
		want error
	}{
		"success": {work: func() error { return nil }, want: nil},
		"error":   {work: func() error { return io.EOF }, want: io.EOF},
		"panic":   {work: func() error { panic("a run's data") }, want: panics.ErrPanicked},
	}
	for name, test := range tests {
		if got := panics.Catch(name, test.work); !errors.Is(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestGoSurvivesAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ran := false
		panics.Go("test", func() {
			ran = true
			panic("fault")
		})
		synctest.Wait()
		if !ran {
			t.Error("the work did not run")
		}
	})
}

func TestRestartWaitsASecondAfterEachPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		runs := 0
		panics.Restart(t.Context(), "test", func() {
			runs++
			if runs < 3 {
				panic("fault")
			}
		})
		if took := time.Since(began); runs != 3 || took != 2*time.Second {
			t.Errorf("%d runs in %s, want 3 in 2s", runs, took)
		}
	})
}

func TestRestartEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	runs := 0
	panics.Restart(ctx, "test", func() {
		runs++
		cancel()
		panic("fault")
	})
	if runs != 1 {
		t.Errorf("%d runs, want 1", runs)
	}
}
