package web

import (
	"io"
	"net/http"

	"millrace/views"
)

func showTranscript(q *request) error {
	at, err := q.visitRef()
	if err != nil {
		return err
	}
	entries, err := q.History.Transcript(q.ctx, q.caller.Tenant, at, q.page(views.TranscriptLength))
	if err != nil {
		return err
	}
	transcript := views.Transcript{Frame: q.fragmentFrame(), Transcript: entries, At: at}
	return q.render(http.StatusOK, transcript.Section())
}

// showTranscriptEntry answers with the whole text of an entry that the transcript shows only the start of.
func showTranscriptEntry(q *request) error {
	at, err := q.visitRef()
	if err != nil {
		return err
	}
	text, err := q.History.EntryText(q.ctx, q.caller.Tenant, at, q.paramInt("number"))
	if err != nil {
		return err
	}
	q.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(q.w, text) // It fails only if the client has gone.
	return nil
}
