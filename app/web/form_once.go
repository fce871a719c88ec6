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
	// browserCookie holds the secret that a browser's form outcomes are encrypted with. It is not part of the session,
	// because a form such as Sign in replaces the session.
	browserCookie          = "millrace_browser"
	browserCookieMaxAge    = 365 * 24 * 60 * 60
	minBrowserSecretLength = 32
)

var errInterrupted = problem.New(problem.Conflict,
	"This form was sent before, and that request was interrupted, so it may or may not have been carried out. "+
		"Open the page again and look, before you send it once more.")

// outcome is the recorded response to a form, which is stored as JSON and replayed for a repeat. It implements
// http.ResponseWriter for the first request.
type outcome struct {
	Status  int
	Headers http.Header
	Body    []byte
	// User is the person who sent the form.
	User uuid.UUID
	// Notice is what the handler left in the session for the next page.
	Notice *views.Notice

	// nothingDone is set if the form had no effect although its status is not an error. Such an outcome isn't stored.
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
	_, _ = bytes.NewReader(o.Body).WriteTo(w) // It fails only if the client has gone.
}

type outcomeKey struct{}

// outcomeOf returns the outcome that is being recorded, or nil if the request is not a form with a key.
func outcomeOf(ctx context.Context) *outcome {
	o, _ := ctx.Value(outcomeKey{}).(*outcome)
	return o
}

// markNothingDone lets the form be sent again, even though it is answered with a redirect.
func (q *request) markNothingDone() {
	if o := outcomeOf(q.ctx); o != nil {
		o.nothingDone = true
	}
}

// browserSecret returns the value of browserCookie, or "" if it is missing or too short.
func browserSecret(r *http.Request) string {
	cookie, err := r.Cookie(browserCookie)
	if err != nil || len(strings.TrimSpace(cookie.Value)) < minBrowserSecretLength {
		return ""
	}
	return cookie.Value
}

// ensureBrowserSecret sets browserCookie in a browser that has none.
func (q *request) ensureBrowserSecret() {
	if browserSecret(q.r) != "" {
		return
	}
	http.SetCookie(q.w, &http.Cookie{
		Name:     browserCookie,
		Value:    secret.Random(),
		Path:     "/",
		MaxAge:   browserCookieMaxAge,
		HttpOnly: true,
		Secure:   q.Sessions.Cookie.Secure,
		SameSite: http.SameSiteLaxMode,
	})
}

// handleFormOnce passes a form to next the first time that it is sent, and answers each repeat with that outcome.
// A repeat has the same content, and comes from the same rendering of a page. A request without a form key is always
// passed on.
func (s *Services) handleFormOnce(route route, next http.Handler) http.HandlerFunc {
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
			recordOutcome(next, r).send(w)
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
		switch {
		case err != nil:
			s.withRequest(route, func(q *request) error { return q.refuseRepeat(err) }).ServeHTTP(w, r)
		case stored != nil:
			s.withRequest(route, func(q *request) error { return q.replayOutcome(stored) }).ServeHTTP(w, r)
		default:
			handleFirstSubmission(submission, next, r.WithContext(ctx)).send(w)
		}
	}
}

func recordOutcome(next http.Handler, r *http.Request) *outcome {
	o := &outcome{Status: http.StatusOK, Headers: http.Header{}}
	next.ServeHTTP(o, r.WithContext(context.WithValue(r.Context(), outcomeKey{}, o)))
	return o
}

// handleFirstSubmission calls next and stores its outcome. The outcome is returned even if it could not be stored.
func handleFirstSubmission(submission *once.Submission, next http.Handler, r *http.Request) *outcome {
	ctx, cancel := context.WithTimeout(r.Context(), once.Timeout)
	defer cancel()
	o := recordOutcome(next, r.WithContext(ctx))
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

// refuseRepeat answers a form that can be neither handled nor replayed. err is the error of Submission.Begin.
func (q *request) refuseRepeat(err error) error {
	switch {
	case errors.Is(err, once.ErrInterrupted):
		return errInterrupted
	case errors.Is(err, once.ErrExpired):
		text := "This form was carried out earlier, and was not repeated. What it showed then can't be shown again."
		return q.redirect(q.pageOfForm(), &views.Notice{Tone: views.Plain, Text: text})
	default:
		return err
	}
}

// replayOutcome answers a repeated form with the stored outcome of the first.
func (q *request) replayOutcome(stored []byte) error {
	var first outcome
	if err := json.Unmarshal(stored, &first); err != nil {
		return fmt.Errorf("decode a form's outcome: %w", err)
	}
	// A page may hold a secret, so it is replayed only to the same person, while they still have access.
	if len(first.Body) > 0 && q.permission != anyone {
		caller, err := q.authorize(q.ctx)
		if problem.Is(err, problem.Unauthorized) {
			return q.redirect(q.pageOfForm(), nil)
		}
		if err != nil {
			return err
		}
		if caller.User != first.User {
			return q.redirect(q.pageOfForm(), nil)
		}
	}
	// A browser without a valid session needs the cookie of the first response, whose session already holds the notice.
	// Any other browser keeps its session, and gets the notice again.
	if q.session(q.ctx).User != uuid.Nil {
		first.Headers.Del("Set-Cookie")
		if err := q.leaveNotice(first.Notice); err != nil {
			return err
		}
	}
	first.send(q.w)
	return nil
}
