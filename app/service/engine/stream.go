package engine

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/value"
	"millrace/app/service/live"
	"millrace/db"
)

// flushEvery is about as often as a reader takes in new words.
const flushEvery = 120 * time.Millisecond

// streams holds the text that models and commands are writing, until it is flushed for pages on any server to read.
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

	text           []byte
	flushed, ended bool
	// isTail is set for a command's output, of which each flush replaces the last.
	isTail bool
}

// liveTail is how much of a running command's output a page shows.
const liveTail = 32 << 10

func (j *job) stream(key, agent string) (write func(string), end func()) {
	return j.streams.begin(&stream{id: db.NewID(), job: j, key: key, agent: agent})
}

// requestKey is the key of a stream that shows what a running attempt has sent.
const requestKey = "(request)"

func (j *job) showRequest(fields value.JSON) (end func()) {
	write, end := j.stream(requestKey, "")
	write(string(fields))
	return end
}

func (j *job) follow() (write func(string), end func()) {
	return j.streams.begin(&stream{id: db.NewID(), job: j, isTail: true})
}

func (all *streams) begin(s *stream) (write func(string), end func()) {
	return func(text string) {
			if text != "" {
				all.change(s, func() { s.add(text) })
			}
		}, func() {
			all.change(s, func() { s.ended = true })
		}
}

func (s *stream) add(text string) {
	if s.text = append(s.text, text...); s.isTail && len(s.text) > 2*liveTail {
		tail := s.text[len(s.text)-liveTail:]
		s.text = append(s.text[:0], tail[bytes.IndexByte(tail[:liveTail/2], '\n')+1:]...)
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
	chunks, tails, ended, topics := e.streams.take()
	if len(ended) > 0 {
		logPreview(e.reads.DeleteChunks(ctx, ended))
	}
	if len(tails) > 0 {
		defer func() { logPreview(e.reads.KeepLatestChunks(ctx, tails)) }()
	}
	if len(topics) > 0 {
		logPreview(e.reads.InsertChunks(ctx, chunks))
		logPreview(live.Send(ctx, e.reads, distinct(topics)...))
	}
}

func logPreview(err error) { db.LogFailure("store streamed text", err) }

func (all *streams) take() (chunks db.InsertChunksParams, tails, ended []uuid.UUID, topics []live.Topic) {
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
		push(&chunks.Texts, value.Printable(string(s.text)))
		if topics, s.flushed = append(topics, live.RunChanged(s.job.RunID)), true; s.isTail {
			tails = append(tails, s.id)
		} else {
			s.text = nil
		}
	}
	clear(all.dirty)
	return chunks, tails, ended, topics
}
