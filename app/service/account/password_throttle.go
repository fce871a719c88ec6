package account

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/netip"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/db"
)

// guessWindow is the period over which wrong passwords are counted.
const guessWindow = 15 * time.Minute

// guessLimit allows a number of wrong passwords for an e-mail address, from a network, or for the two together.
type guessLimit struct {
	email, network string
	max            int
}

// guessLimits lists the limits that apply to one attempt. The narrowest comes first, so that one stranger's guesses
// are stopped before they use up the limit of the person whose address it is.
func guessLimits(email, address string) []guessLimit {
	network := NetworkOf(address)
	return []guessLimit{
		{email: email, network: network, max: 5},
		{network: network, max: 50},
		{email: email, max: 50},
	}
}

// authenticate returns the user who has an e-mail address and a password. An unknown e-mail address takes as long as
// a known one, and is throttled alike.
func (a *Accounts) authenticate(ctx context.Context, email, password, address string) (db.User, error) {
	// In a limit, an empty text stands for all addresses.
	email = cmp.Or(email, "?")
	address = cmp.Or(address, "?")

	// A guess is counted before it is checked, so that many at once can't all slip under the limit.
	limits := guessLimits(email, address)
	if err := a.countGuess(ctx, limits); err != nil {
		return db.User{}, err
	}
	user, err := userByEmail(ctx, a.queries, email)
	if err != nil && !db.IsNoRows(err) {
		return db.User{}, err
	}
	if !passwordMatches(password, user.PasswordHash) {
		stranger := access.Caller{Name: "someone", Address: address}
		if err := auditInAllTenants(ctx, a.queries, user.ID, stranger, "session.refuse", "A wrong password"); err != nil {
			return db.User{}, err
		}
		return db.User{}, problem.New(problem.Unauthorized,
			"That e-mail address and password don't match. Check both and try again.")
	}
	if err := a.uncountGuess(ctx, limits); err != nil {
		return db.User{}, err
	}
	return user, nil
}

// countGuess counts an attempt against each limit, and refuses it at the first that it exceeds.
func (a *Accounts) countGuess(ctx context.Context, limits []guessLimit) error {
	for _, limit := range limits {
		params := db.CountGuessParams{Email: limit.email, Address: limit.network, Seconds: guessWindow.Seconds()}
		counted, err := a.queries.CountGuess(ctx, params)
		if err != nil {
			return fmt.Errorf("count a sign-in: %w", err)
		}
		if counted.Count > limit.max {
			return problem.New(problem.TooMany, "Too many wrong passwords were tried. "+
				"Wait %.0f min, or have the server's operator run `millrace user`.", math.Ceil(counted.SecondsLeft/60))
		}
	}
	return nil
}

// uncountGuess takes back the count of an attempt whose password was right.
func (a *Accounts) uncountGuess(ctx context.Context, limits []guessLimit) error {
	for _, limit := range limits {
		if err := a.queries.ForgiveGuess(ctx, db.ForgiveGuessParams{Email: limit.email, Address: limit.network}); err != nil {
			return fmt.Errorf("take back the count of a sign-in: %w", err)
		}
	}
	return nil
}

// NetworkOf treats a whole IPv6 /64 as one sender, since a single connection to the internet has that many addresses.
func NetworkOf(address string) string {
	ip, err := netip.ParseAddr(address)
	if err != nil || !ip.Is6() {
		return address
	}
	return netip.PrefixFrom(ip, 64).Masked().String()
}
