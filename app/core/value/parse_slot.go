package value

import "runtime"

// A value takes about ten times its text's size once parsed. Working on more large ones at once than
// there are cores would only have them all in memory together, so they get half, and leave the rest to others.
const large = 1 << 20

var room = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))

// AcquireParseSlot waits until a text of that size may be parsed. Until done is called, the caller must
// wait for nothing else, and so must not be in a transaction.
func AcquireParseSlot(bytes int) (done func()) {
	if bytes < large {
		return func() {}
	}
	room <- struct{}{}
	return func() { <-room }
}
