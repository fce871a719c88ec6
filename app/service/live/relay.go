package live

import (
	"context"
	"maps"
	"slices"
	"time"

	"millrace/app/adapter/background"
	"millrace/db"
)

const (
	// relayInterval is how long topics are gathered before the other servers hear of them.
	relayInterval = 25 * time.Millisecond
	// maxUnsent is the number of gathered topics from which Everything stands for them, as during an outage.
	maxUnsent = 20_000
	// lastRelayTimeout bounds the relay that a server makes as it stops.
	lastRelayTimeout = time.Second
)

// Signal tells this server's watchers at once, and leaves the other servers' to Relay. It is for a change that has been
// committed. That is cheaper than Send, since transactions that notify commit one at a time, but a crash can lose it.
// So whoever finds a server dead signals Everything.
func (h *Hub) Signal(topics ...Topic) {
	if len(topics) == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, topic := range topics {
		h.signalLocked(topic)
	}
	h.keepForRelayLocked(topics)
}

func (h *Hub) keepForRelayLocked(topics []Topic) {
	for _, topic := range topics {
		h.unsent[topic] = struct{}{}
	}
	if len(h.unsent) > maxUnsent {
		h.unsent = map[Topic]struct{}{Everything: {}}
	}
	select {
	case h.hasUnsent <- struct{}{}:
	default:
	}
}

// Relay sends the other servers what Signal has gathered, until ctx ends.
func (h *Hub) Relay(ctx context.Context, q *db.Queries) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-h.hasUnsent:
			if background.Sleep(ctx, relayInterval) && !h.sendUnsent(ctx, q) {
				background.Sleep(ctx, reconnectDelay)
			}
		}
	}
	lastCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastRelayTimeout)
	defer cancel()
	h.sendUnsent(lastCtx, q)
}

// sendUnsent reports whether it succeeded. If not, the topics are kept for the next time.
func (h *Hub) sendUnsent(ctx context.Context, q *db.Queries) bool {
	h.mu.Lock()
	topics := slices.Collect(maps.Keys(h.unsent))
	clear(h.unsent)
	h.mu.Unlock()
	if len(topics) == 0 {
		return true
	}
	err := send(ctx, q, h.senderMark, topics)
	if err == nil {
		return true
	}
	db.LogFailure("relay signals", err)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.keepForRelayLocked(topics)
	return false
}
