package memory

import "context"

// StopClock stops the clock that WithClock has put in ctx, if any, for a wait that is not the work's own doing.
func StopClock(ctx context.Context) (restart func()) {
	if stop, ok := ctx.Value(clockKey{}).(stopFunc); ok {
		return stop()
	}
	return func() {}
}
