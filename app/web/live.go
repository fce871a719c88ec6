package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/a-h/templ"
	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/service/live"
	"millrace/views"
)

const (
	// restBetween lets a burst of changes become one signal.
	restBetween = 40 * time.Millisecond
	// pulseEvery keeps proxies from closing a quiet stream, and lets a browser notice a dead one.
	pulseEvery = 5 * time.Second
	maxTopics  = 100
)

// livePage is a page with a part that follows changes.
type livePage interface {
	Page() templ.Component
	Live() templ.Component
}

func (q *request) wantsLivePart() bool { return q.r.URL.Query().Has("live") }

// showLive answers with the page or, at the same address with ?live, with its live part.
func (q *request) showLive(page livePage, err error) error {
	switch {
	case err != nil:
		return err
	case q.wantsLivePart():
		return q.render(http.StatusOK, page.Live())
	default:
		return q.render(http.StatusOK, page.Page())
	}
}

// streamSignals is the one stream that all of a browser's tabs share. It only names what
// has changed, and each page reads that again. It begins by naming everything, so a page that
// lost it catches up by connecting again.
func streamSignals(q *request) error {
	topics, err := q.topics()
	if err != nil {
		return err
	}
	stream, stop := q.Accounts.Watch(q.ctx, q.stillAllowed)
	defer stop()
	var due sync.Map
	changed := make(chan struct{}, 1)
	for name, topic := range topics {
		due.Store(name, nil)
		defer q.Hub.On(topic, func() {
			due.Store(name, nil)
			select {
			case changed <- struct{}{}:
			default:
			}
		})()
	}
	q.w.Header().Set("Content-Type", "text/event-stream")
	q.w.Header().Set("X-Accel-Buffering", "no")
	for pulse := time.Tick(pulseEvery); ; {
		names := ""
		due.Range(func(name, _ any) bool {
			due.Delete(name)
			names += name.(string) + " "
			return true
		})
		fmt.Fprintf(q.w, "data: %s\n\n", names) // Flush reports a reader who has gone.
		if http.NewResponseController(q.w).Flush() != nil || !q.await(stream, changed, pulse) {
			return nil
		}
	}
}

// topics leaves out the runs of other tenants.
func (q *request) topics() (map[string]live.Topic, error) {
	names, topics := q.r.URL.Query()["topic"], map[string]live.Topic{}
	if slices.Contains(names, views.AllRuns) {
		topics[views.AllRuns] = live.RunsChanged(q.caller.Tenant.ID)
	}
	var ids []uuid.UUID
	for _, name := range names[:min(len(names), maxTopics)] {
		if id, err := uuid.Parse(name); err == nil {
			ids = append(ids, id)
		}
	}
	own, err := q.History.Existing(q.ctx, q.caller.Tenant, ids)
	for _, id := range own {
		topics[id.String()] = live.RunChanged(id)
	}
	return topics, err
}

// await reports whether the stream is to go on.
func (q *request) await(stream context.Context, changed <-chan struct{}, pulse <-chan time.Time) bool {
	rested := time.After(restBetween)
	select {
	case <-stream.Done():
		return false
	case <-q.Stopping:
		return false
	case <-pulse:
		return q.stillAllowed() == nil
	case <-changed:
		<-rested
		return true
	}
}

// stillAllowed reads the session again, so that signing out or a change of role ends the stream.
func (q *request) stillAllowed() error {
	session, err := q.Sessions.Load(context.Background(), q.Sessions.Token(q.ctx))
	if err != nil {
		return err
	}
	caller, err := q.authorize(session)
	if err == nil && (caller.Role != q.caller.Role || caller.Tenant != q.caller.Tenant) {
		err = problem.New(problem.Forbidden, "Your role has changed.")
	}
	return err
}
