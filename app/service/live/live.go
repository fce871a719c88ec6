// Package live tells whoever is watching, on any server, that something has
// been committed. A signal carries no data: the watcher reads the state again.
// So signals may be merged, and a spare one does no harm.
package live

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/db"
)

// Channel is the PostgreSQL channel that topics are sent on.
const Channel = "millrace"

// topicsPerPayload keeps a payload under PostgreSQL's limit of 8,000 bytes.
const topicsPerPayload = 150

// Topic names something to watch.
type Topic string

// RunChanged is signalled by any change to a run.
func RunChanged(id uuid.UUID) Topic { return Topic("r" + id.String()) }

// RunEnded is signalled once, at a run's end.
func RunEnded(id uuid.UUID) Topic { return Topic("e" + id.String()) }

// RunAnswered is signalled when a run responds, and at the end of one that could have and did not.
func RunAnswered(id uuid.UUID) Topic { return Topic("n" + id.String()) }

// AttemptAborted is signalled when an attempt of the run is no longer wanted.
func AttemptAborted(id uuid.UUID) Topic { return Topic("a" + id.String()) }

// RunsChanged is signalled when a run of the tenant starts, changes status, or opens or closes an approval.
func RunsChanged(tenantID int64) Topic { return Topic("t" + strconv.FormatInt(tenantID, 10)) }

// TimerSet is signalled when a job is scheduled so soon that a server might not look for it in time.
const TimerSet Topic = "j"

// AccessChanged is signalled when a session, a role or a token may no longer be valid.
const AccessChanged Topic = "p"

// Everything signals every watcher, for when signals may have been lost.
const Everything Topic = "*"

// Send signals topics. If q is in a transaction, they are delivered when that commits.
func Send(ctx context.Context, q *db.Queries, topics ...Topic) error {
	return send(ctx, q, "", topics)
}

// send starts each payload with a mark, by which a hub knows its own.
func send(ctx context.Context, q *db.Queries, senderMark string, topics []Topic) error {
	payloads := Payloads(topics)
	for i := range payloads {
		payloads[i] = senderMark + payloads[i]
	}
	channels := slices.Repeat([]string{Channel}, len(payloads))
	if err := q.Notify(ctx, db.NotifyParams{Channels: channels, Payloads: payloads}); err != nil {
		return fmt.Errorf("send a signal: %w", err)
	}
	return nil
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
