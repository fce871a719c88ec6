package filestore

import (
	"context"
	"time"
)

// ExpireIn has a file deleted after a delay, and not only after a day, unless something uses it by then.
func (f Files) ExpireIn(ctx context.Context, id string, delay time.Duration) error {
	return f.checkLater(ctx, id, delay)
}
