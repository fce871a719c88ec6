package views

import (
	"fmt"
	"strings"

	"millrace/app/core/journal"
)

// spending is empty where no model was asked.
func spending(u journal.Usage) string {
	if u.Tokens() == 0 {
		return ""
	}
	return joinSome(Count(int(u.Tokens()), "token"), dollars(u))
}

// dollars is empty if no token has a price, and says so if only some have.
func dollars(u journal.Usage) string {
	text := fmt.Sprintf("$%.2f", u.USD())
	switch {
	case u.Unpriced == u.Tokens():
		return ""
	case u.NanoUSD > 0 && u.USD() < 0.0001:
		text = "<$0.0001"
	case u.USD() < 1:
		text = strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("$%.4f", u.USD()), "0"), "0")
	}
	if u.Unpriced > 0 {
		return text + " or more"
	}
	return text
}

func tokenSplit(u journal.Usage) string {
	text := grouped(int(u.Input)) + " in, " + grouped(int(u.Output)) + " out"
	if u.Unpriced > 0 {
		text += "; " + grouped(int(u.Unpriced)) + " without a price"
	}
	return text
}
