package api

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/text"
	"millrace/app/core/value"
	"millrace/app/redact"
	"millrace/app/service/catalog"
	"millrace/app/service/history"
	"millrace/app/service/trigger"
)

// replyPolicy lets a browser show a reply with its own styles and pictures. The page gets an origin of its own, and no script.
const replyPolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data: https:; frame-ancestors 'none'"

// runFailure is the answer to a delivery whose run has failed. The sender may not read runs, so it has none of the run's data.
type runFailure struct {
	Failure
	RunID string `json:"runId"`
}

// deliveryResponses describes a webhook's answers, which its handler writes itself.
func (s *server) deliveryResponses() map[string]*huma.Response {
	content := func(contentType string, body reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{contentType: {Schema: s.api.OpenAPI().Components.Schemas.Schema(body, true, "")}}
	}
	return map[string]*huma.Response{
		"202":     {Description: "Accepted", Content: content("application/json", reflect.TypeFor[Delivered]())},
		"default": {Description: "An error, or what a respond step says", Content: content(problemType, reflect.TypeFor[Failure]())},
	}
}

// sendReply holds a delivery until its run has responded, and sends the reply or the run's failure.
// It reports false if the usual answer is to be sent. That is so after an error too, which would invite a second delivery.
func (s *server) sendReply(w http.ResponseWriter, r *http.Request, hooked catalog.Workflow, d trigger.Delivery) bool {
	ctx := r.Context()
	await := s.History.AwaitReplyOfNew
	if d.Outcome == trigger.Repeated {
		await = s.History.AwaitReply
	}
	reply, status, err := await(ctx, hooked.Tenant, d.Run, hooked.Definition.Triggers.Webhook().Wait)

	switch {
	case err != nil:
		if ctx.Err() == nil {
			slog.Warn("wait for a reply", "run", d.Run, "error", err)
		}
	case reply != nil:
		s.Triggers.Answered(d, reply.Status)
		s.writeReply(w, r, hooked.Tenant, reply)
		return true
	case status == run.Failed || status == run.Cancelled:
		s.Triggers.Answered(d, http.StatusInternalServerError)
		writeRunFailure(w, d.Run, status)
		return true
	}
	s.Triggers.Answered(d, d.Status)
	return false
}

func writeRunFailure(w http.ResponseWriter, id uuid.UUID, status run.Status) {
	failure := newFailure(problem.New(problem.Internal,
		"The run ended as %s before it could respond. Its page in Millrace says why.", status))
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(failure.Status)
	_ = json.NewEncoder(w).Encode(runFailure{Failure: *failure, RunID: id.String()}) // It fails only if the sender has gone.
}

// writeReply sends a reply. The step has left out the headers that it may not have.
func (s *server) writeReply(w http.ResponseWriter, r *http.Request, tenant access.Tenant, reply *history.Reply) {
	body, size, err := s.openReplyBody(r.Context(), tenant, reply)
	if err != nil {
		s.writeError(w, err)
		return
	}
	header := w.Header()
	if f, isFile := file.From(reply.Body); isFile {
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	}
	for name, v := range reply.Headers.All() {
		header.Set(name, value.Text(v))
	}
	header.Set("Content-Security-Policy", replyPolicy)
	if reply.Body != nil {
		header.Set("Content-Length", strconv.FormatInt(size, 10))
	}
	redact.Reveal(r.Context())
	w.WriteHeader(reply.Status)
	_, _ = io.Copy(w, body) // After a failure the body is shorter than was announced, which the sender notices.
}

// openReplyBody returns the bytes of a reply's body, and how many there are.
func (s *server) openReplyBody(ctx context.Context, tenant access.Tenant, reply *history.Reply) (io.Reader, int64, error) {
	if f, isFile := file.From(reply.Body); isFile {
		content, err := s.Files.Of(tenant.ID).Open(ctx, f)
		return content, f.Size, err
	}
	content, isText := reply.Body.(string)
	if !isText && reply.Body != nil {
		content = string(value.Encode(reply.Body))
	}
	content, err := text.Encode(content, reply.Headers.Text("content-type"))
	return strings.NewReader(content), int64(len(content)), err
}
