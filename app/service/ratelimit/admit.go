package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/background"
	"millrace/app/adapter/outbound"
	"millrace/app/adapter/panics"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/db"
)

// sendAllowance is how far ahead of the clock a request is stamped when it is admitted. It gets its real time once
// it has been sent. So one that is slow to connect doesn't arrive close to the request that next takes its place.
const sendAllowance = 10 * time.Second

var errUnchecked = errors.New("the credential's rate limit could not be checked; the server's log has the cause")

// verdict is the answer to one try at sending a request.
type verdict struct {
	admitted bool
	paused   bool
	// recheckIn is when a request that was not admitted should ask again.
	recheckIn time.Duration
}

// Admit implements outbound.Limiter. For a credential that is neither limited nor paused, it doesn't use the database.
func (l *Limiter) Admit(ctx context.Context, credential *resource.Credential, claim outbound.Claim) (sent func(), err error) {
	if !credential.RateLimit.IsSet() && l.pauses.left(credential.ID) <= 0 {
		return func() {}, nil
	}
	startID := db.NewID()
	for {
		v, err := db.RetryTransient(ctx, func() (verdict, error) { return l.try(ctx, credential, claim, startID) })
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			db.LogFailure("check a rate limit", err)
			return nil, errUnchecked
		case v.admitted:
			return func() { l.stamp(ctx, credential, startID) }, nil
		case !claim.Urgent:
			throttle := run.Throttle{CredentialID: credential.ID, Credential: credential.Name, Paused: v.paused}
			return nil, outbound.Throttled{Throttle: throttle}
		}
		if !background.Sleep(ctx, v.recheckIn) {
			return nil, ctx.Err()
		}
	}
}

// try counts a request as begun if there is a place for it. An urgent one that finds none has the next one kept for it.
func (l *Limiter) try(
	ctx context.Context, credential *resource.Credential, claim outbound.Claim, startID uuid.UUID,
) (verdict, error) {
	var v verdict
	err := l.withWindow(ctx, credential, claim.Work, func(w window) error {
		v = verdict{admitted: w.admits(claim.Urgent || w.HasTurn), paused: w.isPaused(), recheckIn: w.recheckIn()}
		if !v.admitted && claim.Urgent {
			return w.giveTurns(ctx, credential.ID, claim.Work)
		}
		if w.HasTurn {
			if err := w.queries.EndRateTurn(ctx, db.EndRateTurnParams{CredentialID: credential.ID, Work: claim.Work}); err != nil {
				return fmt.Errorf("end a turn: %w", err)
			}
		}
		if !v.admitted || !w.limit.IsSet() {
			return nil
		}
		start := db.InsertRateStartParams{
			ID: startID, CredentialID: credential.ID, Period: w.limit.Period.Seconds(), Ahead: sendAllowance.Seconds(),
		}
		if err := w.queries.InsertRateStart(ctx, start); err != nil {
			return fmt.Errorf("count a request: %w", err)
		}
		return nil
	})
	return v, err
}

// stamp gives a request its real time, without holding the request up. If that fails, its place is only freed later.
func (l *Limiter) stamp(ctx context.Context, credential *resource.Credential, startID uuid.UUID) {
	if !credential.RateLimit.IsSet() {
		return
	}
	panics.Go("stamp a request", func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendAllowance)
		defer cancel()
		if err := l.queries.StampRateStart(ctx, db.StampRateStartParams{ID: startID, CredentialID: credential.ID}); err != nil {
			db.LogFailure("stamp a request under a rate limit", err)
		}
	})
}
