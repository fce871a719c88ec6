// Package live tells whoever is watching, on any server, that something has
// been committed. A signal carries no data: the watcher reads the state again.
// So signals may be merged, and a spare one does no harm.
package live

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"millrace/db"
)

// Channel is the PostgreSQL channel that topics are sent on.
const Channel = "millrace"

// PostgreSQL refuses a payload of 8,000 bytes or more.
const topicsPerPayload = 150

// Topic names something to watch.
type Topic string

// RunChanged is signalled by any change to a run.
func RunChanged(id uuid.UUID) Topic { return Topic("r" + id.String()) }

// RunEnded is signalled once, at a run's end.
func RunEnded(id uuid.UUID) Topic { return Topic("e" + id.String()) }

// AttemptAborted is signalled when an attempt of the run is no longer wanted.
func AttemptAborted(id uuid.UUID) Topic { return Topic("a" + id.String()) }

// RunsChanged is signalled when a run of the tenant starts, changes status, or opens or closes an approval.
func RunsChanged(tenantID int64) Topic { return Topic("t" + strconv.FormatInt(tenantID, 10)) }

// TimerSet is signalled when a job is scheduled for sooner than a server would next look.
const TimerSet Topic = "j"

// AccessChanged is signalled when a session, a role or a token may have stopped counting.
const AccessChanged Topic = "p"

// Send signals topics once the queries' transaction has been committed.
func Send(ctx context.Context, q *db.Queries, topics ...Topic) error {
	payloads := Payloads(topics)
	return q.Notify(ctx, db.NotifyParams{Channels: slices.Repeat([]string{Channel}, len(payloads)), Payloads: payloads})
}

// Payloads packs topics for pg_notify on Channel.
func Payloads(topics []Topic) []string {
	var payloads []string
	for chunk := range slices.Chunk(topics, topicsPerPayload) {
		var payload strings.Builder
		for _, topic := range chunk {
			payload.WriteString(string(topic) + " ")
		}
		payloads = append(payloads, payload.String())
	}
	return payloads
}

// Hub passes signals from one database connection to this process's watchers.
type Hub struct {
	mu       sync.Mutex
	watchers map[Topic]map[*func()]struct{}
}

// NewHub returns a hub that is silent until Listen runs.
func NewHub() *Hub { return &Hub{watchers: map[Topic]map[*func()]struct{}{}} }

// On calls notify at each signal, until stop is called. notify must not block.
func (h *Hub) On(topic Topic, notify func()) (stop func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watchers[topic] == nil {
		h.watchers[topic] = map[*func()]struct{}{}
	}
	h.watchers[topic][&notify] = struct{}{}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.watchers[topic], &notify); len(h.watchers[topic]) == 0 {
			delete(h.watchers, topic)
		}
	}
}

// Watch returns a channel that is ready after a signal. Watch first and read second, and no change is missed.
func (h *Hub) Watch(topic Topic) (changed <-chan struct{}, stop func()) {
	signals := make(chan struct{}, 1)
	return signals, h.On(topic, func() {
		select {
		case signals <- struct{}{}:
		default:
		}
	})
}

func (h *Hub) signal(topic Topic) {
	for notify := range h.watchers[topic] {
		(*notify)()
	}
}

// Listen relays signals until ctx ends, and connects again whenever it has to.
func (h *Hub) Listen(ctx context.Context, config *pgx.ConnConfig) {
	for {
		err := h.listen(ctx, config)
		select {
		case <-ctx.Done():
			return
		case <-time.After(500 * time.Millisecond):
			db.LogFailure("listen for changes", err)
		}
	}
}

func (h *Hub) listen(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "LISTEN "+Channel); err != nil {
		return err
	}
	// Anything may have changed while nobody was listening.
	h.mu.Lock()
	for topic := range h.watchers {
		h.signal(topic)
	}
	h.mu.Unlock()
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		h.mu.Lock()
		for topic := range strings.FieldsSeq(notification.Payload) {
			h.signal(Topic(topic))
		}
		h.mu.Unlock()
	}
}
