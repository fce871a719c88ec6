package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"millrace/app/core/problem"
	"millrace/app/service/live"
	"millrace/views"
)

const (
	// minSignalGap is the least time between two events, so that a burst of changes becomes one.
	minSignalGap = 40 * time.Millisecond
	// keepAliveInterval keeps proxies from closing a quiet response, and lets a browser notice a dead stream.
	keepAliveInterval = 5 * time.Second
	// maxTopics bounds how many runs one stream follows.
	maxTopics = 100
)

// streamSignals serves the one event stream that all of a browser's tabs share. An event only names the topics that
// have changed, and each page then fetches its live part. The first event names every topic, so a page that lost the
// stream catches up by connecting again.
func streamSignals(q *request) error {
	topics, err := q.requestedTopics()
	if err != nil {
		return err
	}
	ctx, stop := q.Accounts.Watch(q.ctx, q.checkAccessUnchanged)
	defer stop()

	changed := &changedTopics{wake: make(chan struct{}, 1)}
	for name, topic := range topics {
		changed.names.Store(name, nil)
		unsubscribe := q.Hub.On(topic, func() { changed.add(name) })
		defer unsubscribe()
	}

	q.w.Header().Set("Content-Type", "text/event-stream")
	q.w.Header().Set("X-Accel-Buffering", "no")
	keepAlive := time.Tick(keepAliveInterval)
	for q.sendEvent(changed.take()) {
		if !q.waitForNextEvent(ctx, changed.wake, keepAlive) {
			break
		}
	}
	return nil
}

// changedTopics collects the names of the topics that have changed since the last event.
type changedTopics struct {
	names sync.Map
	// wake holds a value after a name has been added.
	wake chan struct{}
}

func (c *changedTopics) add(name string) {
	c.names.Store(name, nil)
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// take removes all names and returns them, each followed by a space.
func (c *changedTopics) take() string {
	var list strings.Builder
	for name := range c.names.Range {
		c.names.Delete(name)
		fmt.Fprintf(&list, "%s ", name)
	}
	return list.String()
}

// requestedTopics returns the topics that the address asks for, by name. It leaves out the runs of other tenants.
func (q *request) requestedTopics() (map[string]live.Topic, error) {
	names := q.r.URL.Query()["topic"]
	topics := map[string]live.Topic{}
	if slices.Contains(names, views.AllRuns) {
		topics[views.AllRuns] = live.RunsChanged(q.caller.Tenant.ID)
	}
	runIDs, err := q.History.Existing(q.ctx, q.caller.Tenant, parseIDs(names[:min(len(names), maxTopics)]))
	if err != nil {
		return nil, err
	}
	for _, id := range runIDs {
		topics[id.String()] = live.RunChanged(id)
	}
	return topics, nil
}

// sendEvent reports whether the client is still there.
func (q *request) sendEvent(data string) bool {
	fmt.Fprintf(q.w, "data: %s\n\n", data) // If this fails, so does Flush.
	return http.NewResponseController(q.w).Flush() == nil
}

// waitForNextEvent blocks until an event is due. It returns false if the stream should end instead.
func (q *request) waitForNextEvent(ctx context.Context, changed <-chan struct{}, keepAlive <-chan time.Time) bool {
	gap := time.After(minSignalGap)
	select {
	case <-ctx.Done():
		return false
	case <-q.Stopping:
		return false
	case <-keepAlive:
		return q.checkAccessUnchanged() == nil
	case <-changed:
		<-gap
		return true
	}
}

// checkAccessUnchanged loads the session again, so that a sign-out or a change of role ends the stream.
func (q *request) checkAccessUnchanged() error {
	// Load would return the copy of the session that the request's context already holds.
	ctx, err := q.Sessions.Load(context.Background(), q.Sessions.Token(q.ctx))
	if err != nil {
		return fmt.Errorf("load the session: %w", err)
	}
	caller, err := q.authorize(ctx)
	if err != nil {
		return err
	}
	if caller.Role != q.caller.Role || caller.Tenant != q.caller.Tenant {
		return problem.New(problem.Forbidden, "Your role has changed.")
	}
	return nil
}
