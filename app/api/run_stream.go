package api

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"millrace/app/adapter/memory"
	"millrace/app/core/access"
	"millrace/app/core/value"
	"millrace/app/service/history"
)

// writeTimeout is how long a caller may take to receive one large value, whose memory is held meanwhile.
const writeTimeout = 2 * time.Minute

// outputsMarker stands in a run's JSON where its outputs go. It is random, so that no run's data can hold it.
var outputsMarker = json.RawMessage(`"` + rand.Text() + `"`)

// marshal writes the body of an answer. It writes a run's large outputs as it reads them, one at a time.
func marshal(w io.Writer, body any) error {
	r, isRun := body.(Run)
	if !isRun || r.outputs == nil {
		return huma.DefaultJSONFormat.Marshal(w, body)
	}
	r.Outputs = outputsMarker
	var rest bytes.Buffer
	if err := huma.DefaultJSONFormat.Marshal(&rest, r); err != nil {
		return err
	}
	before, after, _ := bytes.Cut(rest.Bytes(), outputsMarker)
	if err := r.outputs.writeBetween(w, before, after); err != nil {
		// The status has been sent, so only a broken connection can tell the caller that the answer isn't whole.
		panic(http.ErrAbortHandler)
	}
	return nil
}

// outputStream is the outputs of a run, of which the large ones have not been read yet.
type outputStream struct {
	ctx    context.Context
	server *server
	tenant access.Tenant
	run    *history.Run
}

// writeBetween writes the outputs as an object, between two texts. It splits no value, as the package redact requires.
func (o *outputStream) writeBetween(w io.Writer, before, after []byte) error {
	size := len(before) + len(after)
	for _, v := range o.run.Visits {
		size += len(v.Step) + len(v.Output) + len(`{"":}`)
	}
	pending := append(make([]byte, 0, size), before...)
	pending = append(pending, '{')
	separator := ""
	for _, v := range o.run.Visits {
		if v.Output == "" && v.UnreadBytes == 0 {
			continue
		}
		pending = append(pending, separator+string(value.Encode(v.Step))+":"...)
		pending = append(pending, v.Output...)
		separator = ","
		if v.UnreadBytes == 0 {
			continue
		}
		if err := o.writeUnread(w, pending, v); err != nil {
			return err
		}
		pending = pending[:0]
	}
	pending = append(pending, '}')
	return writeInTime(w, append(pending, after...))
}

// writeUnread reads a visit's output, writes it after a text, and gives its memory back.
func (o *outputStream) writeUnread(w io.Writer, before []byte, v history.Visit) error {
	ctx, release := memory.WithPart(o.ctx)
	defer release()
	output, err := o.server.History.Output(ctx, o.tenant, o.run.ID, v)
	if err != nil {
		return o.server.Explain(err)
	}
	return writeInTime(w, append(before, output...))
}

func writeInTime(w io.Writer, text []byte) error {
	if response, ok := w.(http.ResponseWriter); ok && len(text) > memory.Small {
		connection := http.NewResponseController(response)
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout)) // Our connections all support it.
		defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()
	}
	_, err := w.Write(text)
	return err
}
