package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/core/problem"
	"millrace/app/service/once"
	"millrace/views"
)

const (
	// browserCookie is the secret that a browser's outcomes are encrypted with. It outlasts sessions, since a form
	// such as Sign in replaces the session.
	browserCookie     = "millrace_browser"
	browserCookieLife = 365 * 24 * 60 * 60
	minBrowserSecret  = 32
)

var errInterrupted = problem.New(problem.Conflict,
	"This form was sent before, and that request was interrupted, so it may or may not have been carried out. "+
		"Open the page again and look, before you send it once more.")

// outcome is the answer to a form, and what a repeat needs besides. It is the ResponseWriter of the first request.
type outcome struct {
	Status  int
	Headers http.Header
	Body    []byte
	// User sent the form. Notice was left in their session for the next page.
	User   uuid.UUID
	Notice *views.Notice

	// nothingDone is set for a refusal that is answered with a redirect.
	nothingDone bool
}

func (o *outcome) Header() http.Header    { return o.Headers }
func (o *outcome) WriteHeader(status int) { o.Status = status }

func (o *outcome) Write(data []byte) (int, error) {
	o.Body = append(o.Body, data...)
	return len(data), nil
}

func (o *outcome) send(w http.ResponseWriter) {
	for name, values := range o.Headers {
		w.Header()[name] = append(w.Header()[name], values...)
	}
	w.WriteHeader(o.Status)
	_, _ = bytes.NewReader(o.Body).WriteTo(w) // It fails only if the reader has gone.
}

type outcomeKey struct{}

// outcomeOf is nil unless the request is a form with a key.
func outcomeOf(ctx context.Context) *outcome {
	o, _ := ctx.Value(outcomeKey{}).(*outcome)
	return o
}

func browserSecret(r *http.Request) string {
	cookie, err := r.Cookie(browserCookie)
	if err != nil || len(strings.TrimSpace(cookie.Value)) < minBrowserSecret {
		return ""
	}
	return cookie.Value
}

// giveBrowserSecret sets the cookie in a browser that has none.
func (q *request) giveBrowserSecret() {
	if browserSecret(q.r) != "" {
		return
	}
	http.SetCookie(q.w, &http.Cookie{
		Name: browserCookie, Value: secret.Random(), Path: "/", MaxAge: browserCookieLife,
		HttpOnly: true, Secure: q.Sessions.Cookie.Secure, SameSite: http.SameSiteLaxMode,
	})
}

// actOnce carries out a form the first time that it is sent, and answers each repeat with that outcome.
// A repeat is the same content from the same drawing of a page. A request without a form's key passes through.
func (s *Services) actOnce(route route, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		form, err := s.readForm(r, route)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		if form.key == "" {
			next.ServeHTTP(w, r)
			return
		}
		if form.tooLarge || browserSecret(r) == "" {
			record(next, r).send(w)
			return
		}
		submission, err := s.Forms.Submission(browserSecret(r), form.content)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		// A second click makes the browser hang up on the first request, which must still run to its end.
		ctx, stop := s.WhileDatabaseAnswers(context.WithoutCancel(r.Context()))
		defer stop()
		stored, err := submission.Begin(ctx)
		if err != nil || stored != nil {
			s.withRequest(route, func(q *request) error { return q.answerRepeat(stored, err) }).ServeHTTP(w, r)
			return
		}
		carryOut(submission, next, r.WithContext(ctx)).send(w)
	}
}

func record(next http.Handler, r *http.Request) *outcome {
	o := &outcome{Status: http.StatusOK, Headers: http.Header{}}
	next.ServeHTTP(o, r.WithContext(context.WithValue(r.Context(), outcomeKey{}, o)))
	return o
}

func carryOut(submission *once.Submission, next http.Handler, r *http.Request) *outcome {
	ctx, cancel := context.WithTimeout(r.Context(), once.Timeout)
	defer cancel()
	o := record(next, r.WithContext(ctx))
	if err := storeOutcome(r.Context(), submission, o); err != nil {
		slog.Warn("remember a form", "error", err)
	}
	return o
}

func storeOutcome(ctx context.Context, submission *once.Submission, o *outcome) error {
	if o.Status >= http.StatusInternalServerError {
		return submission.Interrupt(ctx)
	}
	if o.Status >= http.StatusBadRequest || o.nothingDone {
		return submission.Release(ctx)
	}
	encoded, err := json.Marshal(o)
	if err != nil {
		return fmt.Errorf("encode a form's outcome: %w", err)
	}
	return submission.Finish(ctx, encoded)
}

// answerRepeat takes what Submission.Begin returned.
func (q *request) answerRepeat(stored []byte, beginErr error) error {
	switch {
	case errors.Is(beginErr, once.ErrInterrupted):
		return errInterrupted
	case errors.Is(beginErr, once.ErrExpired):
		text := "This form was carried out earlier, and was not repeated. What it showed then can't be shown again."
		return q.redirect(q.pageOfForm(), &views.Notice{Tone: views.Plain, Text: text})
	case beginErr != nil:
		return beginErr
	}
	var first outcome
	if err := json.Unmarshal(stored, &first); err != nil {
		return fmt.Errorf("decode a form's outcome: %w", err)
	}
	// A page may hold a secret, so it is only for the same person, while they still have access.
	if len(first.Body) > 0 && q.permission != anyone {
		caller, err := q.authorize(q.ctx)
		if err != nil && !problem.Is(err, problem.Unauthorized) {
			return err
		}
		if err != nil || caller.User != first.User {
			return q.redirect(q.pageOfForm(), nil)
		}
	}
	// If the first request replaced the session, the browser needs its cookie, and the notice waits in the new session.
	if q.session(q.ctx).User != uuid.Nil {
		first.Headers.Del("Set-Cookie")
		if err := q.leaveNotice(first.Notice); err != nil {
			return err
		}
	}
	first.send(q.w)
	return nil
}
