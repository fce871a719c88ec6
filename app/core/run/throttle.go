package run

import (
	"time"

	"github.com/google/uuid"
)

// Throttle says which credential keeps a request from being sent.
type Throttle struct {
	CredentialID uuid.UUID `json:"id"`
	Credential   string    `json:"name"`
	// Paused is set if the cause was a 429, and not the credential's own rate limit.
	Paused bool `json:"paused,omitempty"`
}

// Throttled is the outcome of work that has stopped before a request which its credential can't send yet.
// The task waits in that credential's line, and the same attempt then goes on.
type Throttled struct {
	Throttle
	// Worked is how much of the attempt's timeout the job has used.
	Worked time.Duration
}

// JoinLine is the effect that puts a task in a credential's line. When its turn comes, it gets TimerFired.
type JoinLine struct {
	Ref
	Part
	Throttle
	// Since orders the line. It is when the work first began, so work that waits again keeps its place.
	Since time.Time
}

// LeaveLine is the effect that cancels a JoinLine.
type LeaveLine struct {
	Ref
	Part
}

func (JoinLine) effect()  {}
func (LeaveLine) effect() {}

func (o Throttled) settle(a *advance, v *Visit, t Task) {
	if v.Halted {
		a.abandon(v, t)
		return
	}
	t.Throttle = o.Throttle
	a.setPhase(v, t, InLine, time.Time{})
	a.emit(JoinLine{Ref: v.ref(t), Part: t.Part, Throttle: o.Throttle, Since: t.First})
}

// timeUsed returns how much of its attempt's timeout a job has used that ends by suspending the attempt.
func (e Reported) timeUsed(now time.Time) time.Duration {
	if throttled, ok := e.Outcome.(Throttled); ok {
		return throttled.Worked // This leaves out the wait for the commit, which would add up over many turns.
	}
	return now.Sub(e.Started) - e.Waited
}
