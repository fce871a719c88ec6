package background

import "time"

// recyclerIdle is how long a goroutine waits for another function.
const recyclerIdle = time.Second

// Recycler runs functions on goroutines that have run others. A new goroutine has to grow
// its stack, and copies it each time, which is a tenth of the time that a short function takes.
type Recycler struct{ idle chan func() }

// NewRecycler returns a Recycler. It holds no goroutine once it has been idle for a moment.
func NewRecycler() Recycler { return Recycler{idle: make(chan func())} }

// Go is like the go statement. It never waits.
func (r Recycler) Go(do func()) {
	select {
	case r.idle <- do:
	default:
		go r.work(do)
	}
}

func (r Recycler) work(do func()) {
	timer := time.NewTimer(recyclerIdle)
	defer timer.Stop()
	for {
		do()
		timer.Reset(recyclerIdle)
		select {
		case do = <-r.idle:
		case <-timer.C:
			return
		}
	}
}
