package workflow

import (
	"math"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// Retry is a step's retry policy.
type Retry struct {
	// MaxAttempts includes the first attempt.
	MaxAttempts int
	// Interval is the first wait. Each later wait is Coefficient times the one before, up to MaxWait.
	Interval, MaxWait time.Duration
	Coefficient       float64
	// RetryAfterInterrupt is set if an attempt that a crash cut off may be made again.
	RetryAfterInterrupt bool
	// Own is set if the step has a policy of its own. See StepType.OptInRetry.
	Own bool
}

var retryFields = []field.Field{
	{
		Name:    "maximumAttempts",
		Kind:    field.Integer,
		Default: value.Int(3),
		Min:     1,
		Max:     1000,
		Help:    "How many attempts to make, the first included.",
	},
	{
		Name:    "initialIntervalSeconds",
		Kind:    field.Number,
		Default: value.Int(1),
		Max:     secondsPerYear,
		Help:    "The wait before the second attempt.",
	},
	{
		Name:    "backoffCoefficient",
		Kind:    field.Number,
		Default: value.Int(2),
		Min:     1,
		Max:     100,
		Help:    "What each wait is multiplied by.",
	},
	{
		Name:    "maximumIntervalSeconds",
		Kind:    field.Number,
		Default: value.Int(60),
		Max:     secondsPerYear,
		Help:    "The longest wait.",
	},
	{
		Name:    "onInterrupt",
		Kind:    field.Choice,
		Options: []string{"retry", "fail"},
		Help:    "What to do with an attempt that a crash cut off.",
		Form:    field.Form{Label: "After a crash"},
	},
}

// newRetry lays a step's own policy over the workflow's.
func newRetry(shared, own *value.Object, sideEffects bool) Retry {
	given := shared.Without()
	for key, v := range own.All() {
		given.Set(key, v)
	}
	policy := field.WithDefaults(retryFields, given)
	r := Retry{
		Own:         own != nil,
		MaxAttempts: int(policy.Float("maximumAttempts")),
		Interval:    Seconds(policy.Float("initialIntervalSeconds")),
		MaxWait:     Seconds(policy.Float("maximumIntervalSeconds")),
		Coefficient: policy.Float("backoffCoefficient"),
	}
	if !given.Has("maximumIntervalSeconds") {
		r.MaxWait = max(r.MaxWait, r.Interval) // A default must not shorten a wait that the author chose.
	}
	r.RetryAfterInterrupt = r.MaxAttempts > 1 || !sideEffects
	if policy.Has("onInterrupt") {
		r.RetryAfterInterrupt = policy.Text("onInterrupt") == "retry"
	}
	return r
}

// Backoff returns the wait after the given attempt, counted from 1, has failed.
func (r Retry) Backoff(attempt int) time.Duration {
	if r.Interval == 0 {
		return 0
	}
	seconds := r.Interval.Seconds() * math.Pow(r.Coefficient, float64(attempt-1))
	return Seconds(min(seconds, r.MaxWait.Seconds()))
}
