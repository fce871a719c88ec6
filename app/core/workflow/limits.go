package workflow

import "time"

const (
	secondsPerDay  = 86400
	secondsPerYear = 366 * secondsPerDay
)

// The limits of a workflow.
const (
	// MaxDeclaredSteps bounds the steps of a spec, including those of its inline workflows.
	MaxDeclaredSteps = 2000
	// MaxItems bounds the list of a foreach or a poll.
	MaxItems = 100_000
	// MaxRounds bounds the rounds of a loop.
	MaxRounds = 10_000
	// MaxState bounds a workflow's saved state, in bytes.
	MaxState = 1 << 20
	// MaxDepth is how deeply subworkflows may nest.
	MaxDepth = 10
	// MaxRecursiveCalls bounds the calls that the steps of one tree of runs, which have led back to themselves, have open.
	MaxRecursiveCalls = 10_000
	// MaxTimeout bounds one attempt.
	MaxTimeout = secondsPerDay * time.Second
	// MaxWait bounds a run, and any wait in it.
	MaxWait = secondsPerYear * time.Second
)

// DefaultMaxSteps is how many steps a run may visit, unless its workflow says otherwise.
const DefaultMaxSteps = 500

const (
	defaultTimeoutSeconds  = 120
	defaultItemConcurrency = 8
	// pureItemConcurrency is for items that burden no service. The more go at once, the more share a commit.
	pureItemConcurrency = 64
)
