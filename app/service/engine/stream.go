package engine

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/background"
	"millrace/app/core/value"
	"millrace/app/service/history"
	"millrace/app/service/live"
	"millrace/db"
)

const (
	// streamFlushInterval is about as often as a reader takes in new words.
	streamFlushInterval = 120 * time.Millisecond
	// commandTail is how much of a running command's output a page shows.
	commandTail = 32 << 10
)

// streams holds the text that models and commands are writing, until it is flushed for pages on any server to read.
// It is only a preview: the reply is committed whole, so what a flush loses is not made up for.
type streams struct {
	mu sync.Mutex
	// changed has the streams that have been written to or ended since the last flush, and due is ready if there are any.
	changed map[*stream]bool
	due     chan struct{}
}

func newStreams() *streams {
	return &streams{changed: map[*stream]bool{}, due: make(chan struct{}, 1)}
}

type stream struct {
	id       uuid.UUID
	tenantID int64
	target
	// key and agent name a model's reply.
	key, agent string
	// isTail is set for a command's output, of which each flush replaces the last. Otherwise each flush adds to it.
	isTail bool

	text           []byte
	flushed, ended bool
}

// streamReply shows a model's reply while it is written.
func (j *job) streamReply(key, agent string) (write func(string), end func()) {
	return j.engine.streams.open(&stream{id: db.NewID(), tenantID: j.tenant.ID, target: j.target, key: key, agent: agent})
}

// streamOutput shows the end of a command's output while it runs.
func (j *job) streamOutput() (write func(string), end func()) {
	return j.engine.streams.open(&stream{id: db.NewID(), tenantID: j.tenant.ID, target: j.target, isTail: true})
}

// showRequest shows what an attempt has sent, until its answer comes.
func (j *job) showRequest(fields value.JSON) (end func()) {
	write, end := j.streamReply(history.RequestStreamKey, "")
	write(string(fields))
	return end
}

func (all *streams) open(s *stream) (write func(string), end func()) {
	write = func(text string) {
		if text != "" {
			all.update(s, func() { s.add(text) })
		}
	}
	end = func() {
		all.update(s, func() { s.ended = true })
	}
	return write, end
}

func (s *stream) add(text string) {
	s.text = append(s.text, text...)
	if !s.isTail || len(s.text) <= 2*commandTail {
		return
	}
	tail := s.text[len(s.text)-commandTail:]
	lineStart := bytes.IndexByte(tail[:commandTail/2], '\n') + 1
	s.text = append(s.text[:0], tail[lineStart:]...)
}

func (all *streams) update(s *stream, change func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	change()
	all.changed[s] = true
	select {
	case all.due <- struct{}{}:
	default:
	}
}

// streamChanges is what one flush writes.
type streamChanges struct {
	chunks db.InsertChunksParams
	// tails lists the streams whose older chunks the new ones replace, and ended those whose chunks all go.
	tails, ended []uuid.UUID
	topics       []live.Topic
}

func (all *streams) takeChanges() streamChanges {
	all.mu.Lock()
	defer all.mu.Unlock()
	var changes streamChanges
	for s := range all.changed {
		if !s.ended {
			changes.addChunk(s)
		} else if s.flushed {
			changes.ended = append(changes.ended, s.id)
		}
	}
	clear(all.changed)
	return changes
}

func (c *streamChanges) addChunk(s *stream) {
	db.Push(&c.chunks.Streams, s.id)
	db.Push(&c.chunks.TenantIds, s.tenantID)
	db.Push(&c.chunks.RunIds, s.RunID)
	db.Push(&c.chunks.Visits, s.Visit)
	db.Push(&c.chunks.Tries, s.Try)
	db.Push(&c.chunks.Keys, s.key)
	db.Push(&c.chunks.Agents, s.agent)
	db.Push(&c.chunks.Texts, value.Printable(string(s.text)))
	c.topics = append(c.topics, live.RunChanged(s.RunID))
	s.flushed = true
	if s.isTail {
		c.tails = append(c.tails, s.id)
	} else {
		s.text = nil
	}
}

func (e *Engine) streamLoop(ctx context.Context) {
	db.LogFailure("delete the streamed text that a crash has left", e.queries.DeleteOldChunks(ctx))
	for background.Sleep(ctx, streamFlushInterval) {
		select {
		case <-ctx.Done():
		case <-e.streams.due:
			e.flushStreams(ctx)
		}
	}
}

func (e *Engine) flushStreams(ctx context.Context) {
	changes := e.streams.takeChanges()
	if len(changes.ended) > 0 {
		db.LogFailure("delete streamed text", e.queries.DeleteChunks(ctx, changes.ended))
	}
	if len(changes.topics) > 0 {
		db.LogFailure("store streamed text", e.queries.InsertChunks(ctx, changes.chunks))
		db.LogFailure("signal streamed text", live.Send(ctx, e.queries, sortedSet(changes.topics)...))
	}
	if len(changes.tails) > 0 {
		db.LogFailure("trim streamed text", e.queries.KeepLatestChunks(ctx, changes.tails))
	}
}
