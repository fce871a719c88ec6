package engine

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/app/live"
	"millrace/app/value"
	"millrace/db"
)

// flushEvery is about as often as a reader takes in new words.
const flushEvery = 120 * time.Millisecond

// streams holds the text that models are writing, until it is flushed for pages on any server to read.
// It is only a preview: the reply is committed whole, so what a flush loses is not made up for.
type streams struct {
	mu    sync.Mutex
	dirty map[*stream]bool
	due   chan struct{}
}

type stream struct {
	id         uuid.UUID
	job        *job
	key, agent string

	text           strings.Builder
	flushed, ended bool
}

func (j *job) stream(key, agent string) (write func(string), end func()) {
	s := &stream{id: db.NewID(), job: j, key: key, agent: agent}
	return func(text string) {
			if text != "" {
				j.streams.change(s, func() { s.text.WriteString(text) })
			}
		}, func() {
			j.streams.change(s, func() { s.ended = true })
		}
}

func (all *streams) change(s *stream, how func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	how()
	all.dirty[s] = true
	select {
	case all.due <- struct{}{}:
	default:
	}
}

func (e *Engine) streamLoop() {
	logPreview(e.reads.DeleteOldChunks(e.life)) // A crash leaves some behind.
	for sleep(e.life, flushEvery) {
		select {
		case <-e.life.Done():
		case <-e.streams.due:
			e.flushStreams(e.life)
		}
	}
}

func (e *Engine) flushStreams(ctx context.Context) {
	chunks, ended, topics := e.streams.take()
	if len(ended) > 0 {
		logPreview(e.reads.DeleteChunks(ctx, ended))
	}
	if len(topics) > 0 {
		logPreview(e.reads.InsertChunks(ctx, chunks))
		logPreview(e.reads.Notify(ctx, signals(db.NotifyParams{}, topics)))
	}
}

func logPreview(err error) {
	if err != nil {
		slog.Debug("store streamed text", "error", err) // The heartbeat reports an outage.
	}
}

func (all *streams) take() (chunks db.InsertChunksParams, ended []uuid.UUID, topics []live.Topic) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for s := range all.dirty {
		if s.ended && s.flushed {
			ended = append(ended, s.id)
		}
		if s.ended {
			continue
		}
		push(&chunks.Streams, s.id)
		push(&chunks.TenantIds, s.job.row.TenantID)
		push(&chunks.RunIds, s.job.RunID)
		push(&chunks.Visits, s.job.Visit)
		push(&chunks.Tries, s.job.Try)
		push(&chunks.Keys, s.key)
		push(&chunks.Agents, s.agent)
		push(&chunks.Texts, value.Printable(s.text.String()))
		topics, s.text, s.flushed = append(topics, live.RunChanged(s.job.RunID)), strings.Builder{}, true
	}
	clear(all.dirty)
	return chunks, ended, topics
}
