package web

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"

	"millrace/app/live"
)

const (
	// restBetween lets a burst of changes become one update.
	restBetween = 100 * time.Millisecond
	// redrawEvery moves the bars of open steps, and keeps proxies from closing a quiet stream.
	redrawEvery = 2 * time.Second
)

// livePage is a page with a part that follows changes.
type livePage interface {
	Page() templ.Component
	Live() templ.Component
}

func (q *request) isStream() bool { return q.r.URL.Query().Has("live") }

// showLive answers with the page or, at the same address with ?live, with a
// stream of its live part. A stream starts with the present state, so a page
// that lost its connection catches up by connecting again.
func (q *request) showLive(topic live.Topic, load func() (livePage, error)) error {
	if !q.isStream() {
		page, err := load()
		if err != nil {
			return err
		}
		return q.render(http.StatusOK, page.Page())
	}
	changed, stop := q.Hub.Watch(topic)
	defer stop()
	page, err := load()
	if err != nil {
		return err
	}
	q.w.Header().Set("Content-Type", "text/event-stream")
	q.w.Header().Set("X-Accel-Buffering", "no")
	for s := (stream{q: q}); err == nil && s.send(page.Live()) == nil && q.await(changed); {
		if err = q.stillAllowed(); err == nil {
			page, err = load()
		}
	}
	return nil // The page connects again, and hears of a lasting error then.
}

func (q *request) await(changed <-chan struct{}) bool {
	rested := time.After(restBetween)
	select {
	case <-q.ctx.Done():
		return false
	case <-q.Engine.Draining():
		return false
	case <-changed:
	case <-time.After(redrawEvery):
	}
	<-rested
	return true
}

// stillAllowed reads the session again, so that signing out ends the streams of other tabs.
func (q *request) stillAllowed() error {
	session, err := q.Sessions.Load(context.Background(), q.Sessions.Token(q.ctx))
	if err != nil {
		return err
	}
	return q.authorize(session)
}

type stream struct {
	q    *request
	last string
}

var dataLines = strings.NewReplacer("\r\n", "\ndata: ", "\n", "\ndata: ", "\r", "\ndata: ")

func (s *stream) send(part templ.Component) error {
	var html bytes.Buffer
	if err := part.Render(s.q.ctx, &html); err != nil {
		return err
	}
	event := ": unchanged\n\n"
	if html.String() != s.last {
		s.last = html.String()
		event = "data: " + dataLines.Replace(s.last) + "\n\n"
	}
	if _, err := s.q.w.Write([]byte(event)); err != nil {
		return err
	}
	return http.NewResponseController(s.q.w).Flush()
}
