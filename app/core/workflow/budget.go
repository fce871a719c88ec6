package workflow

import (
	"fmt"
	"math"

	"millrace/app/core/field"
	"millrace/app/core/journal"
)

// Budget bounds what a run and its children spend on models. Zero means no limit.
type Budget struct {
	Tokens int64   `json:"tokens,omitempty"`
	USD    float64 `json:"usd,omitempty"`
}

var budgetFields = []field.Field{
	{
		Name: "tokens",
		Kind: field.Integer,
		Min:  1,
		Max:  1e12,
		Help: "Input and output together.",
	},
	{
		Name: "usd",
		Kind: field.Number,
		Min:  0.000001,
		Max:  1e9,
		Help: "Each model that the run asks then needs a price.",
	},
}

// Exhausted describes the limit that a usage has reached, as in "120 of 100 tokens". It returns "" if some budget is left.
func (b Budget) Exhausted(u journal.Usage) string {
	switch {
	case b.Tokens > 0 && u.Tokens() >= b.Tokens:
		return fmt.Sprintf("%d of %d tokens", u.Tokens(), b.Tokens)
	case b.USD > 0 && float64(u.NanoUSD) >= math.Round(b.USD*1e9):
		return fmt.Sprintf("%.6g of %g USD", u.USD(), b.USD)
	default:
		return ""
	}
}
