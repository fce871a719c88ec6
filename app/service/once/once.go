// Package once remembers the outcome of each form that a browser sends, so that a repeat gets that outcome and
// does nothing, on any server.
//
// An outcome may hold a secret, such as a new API token. It is encrypted with a key made of a cookie that the server
// doesn't store, so nobody but that browser can read it, even with the database and the server's own key.
package once

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/adapter/secret"
	"millrace/app/service/live"
	"millrace/db"
)

const (
	// Timeout is how long the first request may take. After that, a repeat treats it as interrupted.
	Timeout = time.Minute
	// outcomeLifetime is how long a repeat is shown the first outcome.
	outcomeLifetime = 30 * time.Minute
	// submissionLifetime is how long a repeat is recognised. It is as long as a session lasts.
	submissionLifetime = 14 * 24 * time.Hour
	// recheckInterval is how often a waiting repeat looks again, because a server that has died sends no signal.
	recheckInterval = time.Second
	cleanInterval   = time.Minute
)

// Begin returns these errors for a repeat that has no outcome to show.
var (
	ErrExpired     = errors.New("the form was carried out, and its outcome has been erased")
	ErrInterrupted = errors.New("the form's first request was interrupted")
)

// Store keeps submissions in the database.
type Store struct {
	queries *db.Queries
	hub     *live.Hub
}

// NewStore returns a store that uses a database.
func NewStore(pool *pgxpool.Pool, hub *live.Hub) *Store {
	return &Store{queries: db.New(pool), hub: hub}
}

// Submission is one form, with what was entered in it, from one browser.
type Submission struct {
	store *Store
	key   *secret.Key
	id    []byte
}

// Submission identifies a form by the browser's secret and by all that was sent.
func (s *Store) Submission(browserSecret, content string) (*Submission, error) {
	key, err := secret.NewKey("form outcomes " + browserSecret)
	if err != nil {
		return nil, fmt.Errorf("derive the browser's key: %w", err)
	}
	return &Submission{store: s, key: key, id: key.Sign(content)}, nil
}

// Begin returns nil for the first request, which must then call Finish, Release or Interrupt.
// For a repeat it returns the first outcome, and waits for that if it has to.
func (s *Submission) Begin(ctx context.Context) ([]byte, error) {
	queries := s.store.queries
	ended, stop := s.store.hub.Watch(s.topic())
	defer stop()
	for {
		claimed, err := queries.ClaimFormSubmission(ctx, db.ClaimFormSubmissionParams{ID: s.id, Seconds: Timeout.Seconds()})
		if err != nil {
			return nil, fmt.Errorf("claim a form: %w", err)
		}
		if claimed == 1 {
			return nil, nil
		}
		params := db.GetFormSubmissionParams{ID: s.id, OutcomeSeconds: outcomeLifetime.Seconds()}
		first, err := queries.GetFormSubmission(ctx, params)
		if db.IsNoRows(err) { // It has just been released.
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read a form's outcome: %w", err)
		}
		if !first.Running {
			return s.outcomeOf(first)
		}
		select {
		case <-ended:
		case <-time.After(recheckInterval):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *Submission) outcomeOf(first db.GetFormSubmissionRow) ([]byte, error) {
	if !first.Finished {
		return nil, ErrInterrupted
	}
	if first.Expired || first.Outcome == nil {
		return nil, ErrExpired
	}
	outcome, err := s.key.Open(first.Outcome, s.id)
	if err != nil {
		return nil, fmt.Errorf("open a form's outcome: %w", err)
	}
	return []byte(outcome), nil
}

// Finish stores the outcome of a form that was carried out.
func (s *Submission) Finish(ctx context.Context, outcome []byte) error {
	params := db.FinishFormSubmissionParams{ID: s.id, Outcome: s.key.Seal(string(outcome), s.id)}
	if err := s.store.queries.FinishFormSubmission(ctx, params); err != nil {
		return fmt.Errorf("store a form's outcome: %w", err)
	}
	return s.wakeRepeats(ctx)
}

// Release forgets a form that did nothing, so that it may be sent again.
func (s *Submission) Release(ctx context.Context) error {
	if err := s.store.queries.DeleteFormSubmission(ctx, s.id); err != nil {
		return fmt.Errorf("release a form: %w", err)
	}
	return s.wakeRepeats(ctx)
}

// Interrupt records that a form failed, and may or may not have been carried out.
func (s *Submission) Interrupt(ctx context.Context) error {
	if err := s.store.queries.InterruptFormSubmission(ctx, s.id); err != nil {
		return fmt.Errorf("mark a form as interrupted: %w", err)
	}
	return s.wakeRepeats(ctx)
}

func (s *Submission) topic() live.Topic { return live.Topic("f" + hex.EncodeToString(s.id)) }

func (s *Submission) wakeRepeats(ctx context.Context) error {
	return live.Send(ctx, s.store.queries, s.topic())
}

// CleanLoop calls Clean at intervals until ctx ends.
func (s *Store) CleanLoop(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(cleanInterval):
		}
		err := s.Clean(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("clean up forms", "error", err)
		}
	}
}

// Clean erases the outcomes that have expired, and deletes old submissions.
func (s *Store) Clean(ctx context.Context) error {
	if err := s.queries.EraseOldFormOutcomes(ctx, outcomeLifetime.Seconds()); err != nil {
		return fmt.Errorf("erase old outcomes: %w", err)
	}
	if err := s.queries.DeleteOldFormSubmissions(ctx, submissionLifetime.Seconds()); err != nil {
		return fmt.Errorf("delete old submissions: %w", err)
	}
	return nil
}
