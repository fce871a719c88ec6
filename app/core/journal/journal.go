// Package journal says what an agent's turn leaves behind. The entries are both
// its transcript and the checkpoints from which it goes on; none ever changes.
package journal

import (
	"fmt"
	"math"

	"github.com/google/uuid"

	"millrace/app/core/value"
)

// Kind says what an entry records.
type Kind string

// The kinds.
const (
	Prompt Kind = "prompt"
	Reply  Kind = "reply"
	// Discarded is a reply that was paid for but can't be used, such as one that was cut off.
	Discarded Kind = "discarded"
	// Begun is written before a call that starts a child run, or that must not be made twice.
	Begun  Kind = "begun"
	Result Kind = "result"
)

// Entry is one thing that happened in a turn.
type Entry struct {
	Kind Kind `json:"kind"`
	// Key is the entry's place in the turn, which is the same each time that the turn is taken up.
	Key   string `json:"key,omitempty"`
	Agent string `json:"agent,omitempty"`
	// Text is the prompt, the reply or the whole result.
	Text string `json:"-"`
	// Problem says why a reply was not taken as the answer.
	Problem string `json:"problem,omitempty"`
	// Attempt is the step's that wrote the entry. It is 0 for one that was kept from an earlier run.
	Attempt int `json:"attempt,omitempty"`

	// Cast, on a prompt, is a digest of the agents that it was put to.
	Cast string `json:"cast,omitempty"`

	// A reply has its model's id and its calls. Native is all of it as its provider sent it.
	Model    string     `json:"model,omitempty"`
	Provider string     `json:"provider,omitempty"`
	Calls    []Call     `json:"calls,omitempty"`
	Native   value.JSON `json:"-"`
	Usage    Usage      `json:"usage,omitzero"`

	// The rest is a call's. Handoff is the node that it passed the turn to, and Exit is set if it ended a loop.
	Tool    string    `json:"tool,omitempty"`
	Failed  bool      `json:"failed,omitempty"`
	Child   uuid.UUID `json:"child,omitzero"`
	Handoff string    `json:"handoff,omitempty"`
	Exit    bool      `json:"exit,omitempty"`
	// DecidedBy is who approved or refused the call.
	DecidedBy string `json:"decidedBy,omitempty"`
}

// Call is a model's request for a tool. Arguments is what the model wrote, which may not be JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// ReplyKey is the key of a conversation's reply. They count from 1.
func ReplyKey(conversation string, number int) string {
	return fmt.Sprintf("%s#%d", conversation, number)
}

// CallKey is the key of the entries about one of a reply's calls.
func (e Entry) CallKey(i int) string { return fmt.Sprintf("%s/%d", e.Key, i) }

// Usage is what model calls have cost.
type Usage struct {
	Input  int64 `json:"input,omitempty"`
	Output int64 `json:"output,omitempty"`
	// NanoUSD is whole, so that sums are exact. Unpriced counts the tokens that it doesn't cover.
	NanoUSD  int64 `json:"nanoUSD,omitempty"`
	Unpriced int64 `json:"unpriced,omitempty"`
}

// Price is in USD per million tokens.
type Price struct{ Input, Output float64 }

// Cost is the usage of one call. The price is nil if it isn't known.
func Cost(input, output int64, price *Price) Usage {
	if price == nil {
		return Usage{Input: input, Output: output, Unpriced: input + output}
	}
	return Usage{Input: input, Output: output, NanoUSD: int64(math.Round(1000 * (float64(input)*price.Input + float64(output)*price.Output)))}
}

// Plus is the sum of two.
func (u Usage) Plus(other Usage) Usage {
	return Usage{u.Input + other.Input, u.Output + other.Output, u.NanoUSD + other.NanoUSD, u.Unpriced + other.Unpriced}
}

// Tokens counts both ways.
func (u Usage) Tokens() int64 { return u.Input + u.Output }

// USD is the cost of the tokens that have a price.
func (u Usage) USD() float64 { return float64(u.NanoUSD) / 1e9 }
