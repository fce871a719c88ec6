package account

import (
	"cmp"
	"context"
	"math"
	"net/netip"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/db"
)

const guessWindow = 15 * time.Minute

// allowance is how many wrong passwords a window takes for an e-mail address, from a network address, or both.
type allowance struct {
	email, address string
	most           int
}

// authenticate takes as long, and is throttled alike, for an unknown address as for a known one.
// A guess is counted before it is checked, so that many at once can't all slip under the limit.
func (a *Accounts) authenticate(ctx context.Context, email, password, address string) (db.User, error) {
	email, address = cmp.Or(email, "?"), cmp.Or(address, "?")
	// The narrowest comes first, so that one stranger's guesses don't use up the person's own.
	allowances := []allowance{{email, network(address), 5}, {"", network(address), 50}, {email, "", 50}}
	for _, limit := range allowances {
		counted, err := a.queries.CountGuess(ctx, db.CountGuessParams{Email: limit.email, Address: limit.address, Seconds: guessWindow.Seconds()})
		if err != nil {
			return db.User{}, err
		}
		if counted.Count > limit.most {
			return db.User{}, problem.New(problem.TooMany, "Too many wrong passwords were tried. Wait %.0f min, or have the server's operator run `millrace user`.", math.Ceil(counted.SecondsLeft/60))
		}
	}
	user, err := a.queries.UserByEmail(ctx, email)
	if err != nil && !db.IsNoRows(err) {
		return user, err
	}
	if !passwordMatches(password, user.PasswordHash) {
		err := recordEverywhere(ctx, a.queries, user.ID, access.Caller{Address: address, Name: "someone"}, "session.refuse", "A wrong password")
		return db.User{}, cmp.Or[error](err, problem.New(problem.Unauthorized, "That e-mail address and password don't match. Check both and try again."))
	}
	for _, limit := range allowances {
		err = cmp.Or(err, a.queries.ForgiveGuess(ctx, db.ForgiveGuessParams{Email: limit.email, Address: limit.address}))
	}
	return user, err
}

// network takes all of an IPv6 /64 for one sender, since one line has that many addresses.
func network(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return address
}
