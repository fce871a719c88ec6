package journal

import "math"

// Usage is what model calls have cost.
type Usage struct {
	// Input and Output count tokens.
	Input  int64 `json:"input,omitempty"`
	Output int64 `json:"output,omitempty"`
	// NanoUSD is the cost in billionths of a dollar. It is a whole number, so that sums are exact.
	NanoUSD int64 `json:"nanoUSD,omitempty"`
	// Unpriced counts the tokens of models without a price, which NanoUSD leaves out.
	Unpriced int64 `json:"unpriced,omitempty"`
}

// Price is a model's price, in USD per million tokens.
type Price struct{ Input, Output float64 }

// Cost returns the usage of one call. The price is nil if it isn't known.
func Cost(input, output int64, price *Price) Usage {
	if price == nil {
		return Usage{Input: input, Output: output, Unpriced: input + output}
	}
	nanoUSD := math.Round(1000 * (float64(input)*price.Input + float64(output)*price.Output))
	return Usage{Input: input, Output: output, NanoUSD: int64(nanoUSD)}
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		Input:    u.Input + other.Input,
		Output:   u.Output + other.Output,
		NanoUSD:  u.NanoUSD + other.NanoUSD,
		Unpriced: u.Unpriced + other.Unpriced,
	}
}

// Tokens counts the input and output tokens together.
func (u Usage) Tokens() int64 { return u.Input + u.Output }

// USD returns the cost of the tokens that have a price.
func (u Usage) USD() float64 { return float64(u.NanoUSD) / 1e9 }
