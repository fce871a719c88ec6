package web

import (
	"io"
	"net/http"
	"strconv"

	"millrace/views"
)

func showTranscript(q *request) (err error) {
	t := views.Transcript{Frame: views.Frame{URL: q.r.URL}}
	if t.At, err = q.place(); err != nil {
		return err
	}
	if t.Transcript, err = q.History.Transcript(q.ctx, q.caller.Tenant, t.At, q.page(views.TranscriptLength)); err != nil {
		return err
	}
	return q.render(http.StatusOK, t.Section())
}

func showEntry(q *request) error {
	at, err := q.place()
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(q.param("number")) // No entry has the number 0.
	text, err := q.History.EntryText(q.ctx, q.caller.Tenant, at, number)
	if err == nil {
		q.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(q.w, text) // It fails only if the reader has gone.
	}
	return err
}
