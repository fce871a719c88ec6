package workflow

import (
	"fmt"
	"math"

	"millrace/app/core/journal"
)

// Budget bounds what a run and its children spend on models. Zero bounds nothing.
type Budget struct {
	Tokens int64   `json:"tokens,omitempty"`
	USD    float64 `json:"usd,omitempty"`
}

// Spent says how a usage has reached the budget; "" if there is some left.
func (b Budget) Spent(u journal.Usage) string {
	switch {
	case b.Tokens > 0 && u.Tokens() >= b.Tokens:
		return fmt.Sprintf("%d of %d tokens", u.Tokens(), b.Tokens)
	case b.USD > 0 && float64(u.NanoUSD) >= math.Round(b.USD*1e9):
		return fmt.Sprintf("%.6g of %g USD", u.USD(), b.USD)
	default:
		return ""
	}
}
