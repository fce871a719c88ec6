package engine

import (
	"context"
	"errors"
	"testing"

	"millrace/app/core/value"
)

func TestAReaderThatGoesAwayFailsNoOther(t *testing.T) {
	e := &Engine{life: t.Context()}
	reading, release := make(chan struct{}), make(chan struct{})
	read := func(ctx context.Context) (string, error) {
		close(reading) // A second read would panic here.
		<-release
		return `"the output"`, ctx.Err()
	}
	page, leave := context.WithCancel(t.Context())
	go func() {
		<-reading
		leave()
	}()
	if _, err := e.cached(page, valueKey{kind: "output"}, read, value.JSON.Value); !errors.Is(err, context.Canceled) {
		t.Errorf("the page got %v", err)
	}
	close(release)
	if got, err := e.cached(t.Context(), valueKey{kind: "output"}, read, value.JSON.Value); got != "the output" || err != nil {
		t.Errorf("the step got %v, %v", got, err)
	}
}
