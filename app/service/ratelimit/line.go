package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/background"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/db"
)

// maxWakeUps bounds how much work one transaction takes out of a line.
const maxWakeUps = 500

// Wait is a place in a credential's line.
type Wait struct {
	// Work is the name that the work gave in its outbound.Claim.
	Work     string
	TenantID int64
	Throttle run.Throttle
	// Since orders the line, oldest first.
	Since time.Time
	// Job is given to Config.Wake when the work's turn comes.
	Job string
}

// LineChanges collects the work that joins and leaves lines in one transaction.
type LineChanges struct {
	joined db.InsertRateWaitsParams
	left   []string
}

// Join adds work to a line. The transaction must also signal Changed.
func (c *LineChanges) Join(w Wait) {
	db.Push(&c.joined.Works, w.Work)
	db.Push(&c.joined.TenantIds, w.TenantID)
	db.Push(&c.joined.CredentialIds, w.Throttle.CredentialID)
	db.Push(&c.joined.CredentialNames, w.Throttle.Credential)
	db.Push(&c.joined.Since, w.Since)
	db.Push(&c.joined.Jobs, w.Job)
}

// Leave takes work out of its line, if it is still there.
func (c *LineChanges) Leave(work string) { db.Push(&c.left, work) }

// Write stores the changes. It makes no statement if there are none.
func (c *LineChanges) Write(ctx context.Context, queries *db.Queries) error {
	if len(c.joined.Works) > 0 {
		if err := queries.InsertRateWaits(ctx, c.joined); err != nil {
			return fmt.Errorf("add work to the lines of rate limits: %w", err)
		}
	}
	if len(c.left) > 0 {
		if err := queries.DeleteRateWaits(ctx, c.left); err != nil {
			return fmt.Errorf("take work out of the lines of rate limits: %w", err)
		}
	}
	return nil
}

// Run wakes waiting work as places come free, and follows the pauses of other servers, until ctx ends.
// Every server runs it. While nothing waits, it makes no queries.
func (l *Limiter) Run(ctx context.Context) {
	changed, stop := l.config.Hub.Watch(Changed)
	defer stop()
	for {
		recheckIn, err := l.serveLines(ctx)
		if err != nil && ctx.Err() == nil {
			db.LogFailure("wake work that waits for a rate limit", err)
			recheckIn = maxRecheck
		}
		var recheck <-chan time.Time
		if recheckIn > 0 {
			recheck = time.After(recheckIn)
		}
		// The pause merges the signals of a rush.
		if !background.Sleep(ctx, minRecheck) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-recheck:
		}
	}
}

// serveLines serves each line once. It returns when to do so again, or 0 if there is no line.
func (l *Limiter) serveLines(ctx context.Context) (time.Duration, error) {
	if err := l.readPauses(ctx); err != nil {
		return 0, err
	}
	var soonest time.Duration
	for after := uuid.Nil; ; {
		line, err := l.queries.NextRateLine(ctx, after)
		if db.IsNoRows(err) {
			return soonest, nil
		}
		if err != nil {
			return 0, fmt.Errorf("find the next line: %w", err)
		}
		after = line.CredentialID

		recheckIn, err := l.serveLine(ctx, line)
		if err != nil && ctx.Err() == nil { // The other lines are still served.
			db.LogFailure("wake work that waits for the credential "+line.CredentialName, err)
			recheckIn = maxRecheck
		}
		if soonest == 0 || recheckIn < soonest {
			soonest = recheckIn
		}
	}
}

// serveLine wakes as much work as the credential has free places for, and returns when to look again.
func (l *Limiter) serveLine(ctx context.Context, line db.NextRateLineRow) (recheckIn time.Duration, err error) {
	credential, err := l.credentialOf(ctx, line)
	if err != nil {
		return 0, err
	}
	err = l.withWindow(ctx, credential, "", func(w window) error {
		recheckIn = w.recheckIn()
		places := maxWakeUps
		if w.limit.IsSet() {
			places = min(w.freePlaces(), maxWakeUps)
		}
		if w.isPaused() || places <= 0 {
			return nil
		}
		if places == maxWakeUps {
			recheckIn = minRecheck
		}
		return l.wake(ctx, w, credential.ID, places)
	})
	return recheckIn, err
}

// credentialOf reads a line's credential as it is now. One that is gone has no limit, so its work wakes and says so.
func (l *Limiter) credentialOf(ctx context.Context, line db.NextRateLineRow) (*resource.Credential, error) {
	credential, err := l.config.Lookup(access.Tenant{ID: line.TenantID}).Credential(ctx, line.CredentialName)
	_, unusable := errors.AsType[*problem.Error](err)
	if err != nil && !unusable {
		return nil, fmt.Errorf("read the credential: %w", err)
	}
	if unusable || credential.ID != line.CredentialID {
		l.pauses.forget(line.CredentialID)
		return &resource.Credential{ID: line.CredentialID}, nil
	}
	return credential, nil
}

// wake takes the oldest work out of a line, and gives it its turn.
func (l *Limiter) wake(ctx context.Context, w window, credentialID uuid.UUID, count int) error {
	taken, err := w.queries.TakeRateWaits(ctx, db.TakeRateWaitsParams{CredentialID: credentialID, Count: count})
	if err != nil {
		return fmt.Errorf("take work out of the line: %w", err)
	}
	if len(taken) == 0 {
		return nil
	}
	var works, jobs []string
	for _, wait := range taken {
		works = append(works, wait.Work)
		jobs = append(jobs, wait.Job)
	}
	if err := w.giveTurns(ctx, credentialID, works...); err != nil {
		return err
	}
	return l.config.Wake(ctx, w.tx, jobs)
}
