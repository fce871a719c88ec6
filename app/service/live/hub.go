package live

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"millrace/db"
)

const reconnectDelay = 500 * time.Millisecond

// Hub passes signals from one database connection to this process's watchers.
type Hub struct {
	mu sync.Mutex
	// watchers holds a set of callbacks for each topic. They are pointers, because functions can't be map keys.
	watchers map[Topic]map[*func()]struct{}

	// unsent has the topics that Relay has yet to send, and hasUnsent is ready if there are any.
	unsent    map[Topic]struct{}
	hasUnsent chan struct{}
	// senderMark starts the payloads that this hub has relayed, whose topics its own watchers have already heard.
	senderMark string
}

// NewHub returns a hub that is silent until Listen runs.
func NewHub() *Hub {
	return &Hub{
		watchers:   map[Topic]map[*func()]struct{}{},
		unsent:     map[Topic]struct{}{},
		hasUnsent:  make(chan struct{}, 1),
		senderMark: "@" + db.NewID().String() + " ",
	}
}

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
		delete(h.watchers[topic], &notify)
		if len(h.watchers[topic]) == 0 {
			delete(h.watchers, topic)
		}
	}
}

// Watch returns a channel that is ready after a signal. A caller misses no change if it calls Watch before
// it reads the state.
func (h *Hub) Watch(topic Topic) (changed <-chan struct{}, stop func()) {
	signals := make(chan struct{}, 1)
	return signals, h.On(topic, func() {
		select {
		case signals <- struct{}{}:
		default:
		}
	})
}

// signalPayload signals the topics that Payloads has packed.
func (h *Hub) signalPayload(payload string) {
	if strings.HasPrefix(payload, h.senderMark) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for topic := range strings.FieldsSeq(payload) {
		h.signalLocked(Topic(topic))
	}
}

func (h *Hub) signalLocked(topic Topic) {
	if topic == Everything {
		for watched := range h.watchers {
			h.signalLocked(watched)
		}
		return
	}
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
		case <-time.After(reconnectDelay):
			db.LogFailure("listen for changes", err)
		}
	}
}

// listen relays signals from one connection until that fails.
func (h *Hub) listen(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "LISTEN "+Channel); err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	h.signalPayload(string(Everything)) // Anything may have changed while nobody was listening.
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return fmt.Errorf("wait for a notification: %w", err)
		}
		h.signalPayload(notification.Payload)
	}
}
