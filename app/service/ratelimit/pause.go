package ratelimit

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"millrace/app/core/resource"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

// pauses is this server's copy of the pauses under way, which spares the requests of all other credentials a query.
type pauses struct {
	mu   sync.RWMutex
	ends map[uuid.UUID]time.Time
}

// left returns how long a credential's pause still lasts. It is not positive if there is none.
func (p *pauses) left(credentialID uuid.UUID) time.Duration {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return time.Until(p.ends[credentialID])
}

// extend makes a credential's pause last at least d from now, and forgets the pauses that are over.
func (p *pauses) extend(credentialID uuid.UUID, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(p.ends, func(_ uuid.UUID, end time.Time) bool { return end.Before(now) })
	if end := now.Add(d); end.After(p.ends[credentialID]) {
		p.ends[credentialID] = end
	}
}

func (p *pauses) forget(credentialID uuid.UUID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.ends, credentialID)
}

// Pause implements outbound.Limiter. It holds on this server at once, and on the others as soon as they are signalled.
func (l *Limiter) Pause(ctx context.Context, credential *resource.Credential, d time.Duration) {
	l.pauses.extend(credential.ID, d)
	end := time.Now().Add(d)
	store := func(tx pgx.Tx) error {
		queries := db.New(tx)
		pause := db.PauseRateParams{CredentialID: credential.ID, Seconds: time.Until(end).Seconds()}
		if err := queries.PauseRate(ctx, pause); err != nil {
			return err
		}
		return live.Send(ctx, queries, Changed)
	}
	if err := db.RetryTransientExec(ctx, func() error { return pgx.BeginFunc(ctx, l.config.Pool, store) }); err != nil {
		db.LogFailure("store a credential's pause", err)
	}
}

func (l *Limiter) readPauses(ctx context.Context) error {
	rows, err := l.queries.ListRatePauses(ctx)
	if err != nil {
		return fmt.Errorf("list the paused credentials: %w", err)
	}
	for _, row := range rows {
		l.pauses.extend(row.CredentialID, workflow.Seconds(row.Seconds))
	}
	return nil
}
