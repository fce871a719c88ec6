package web

import (
	"io"
	"net/http"
	"time"

	"millrace/app/adapter/panics"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/views"
)

// generateDraft asks a model to write or change the draft. A refusal is shown in the Describe panel, beside the request
// as it was typed.
func (q *request) generateDraft(e *views.Editor) error {
	if q.kind.Name != resource.KindWorkflow {
		return problem.New(problem.Invalid, "Only a workflow can be generated.")
	}
	e.SetParams("ask", "1", "step", "", "source", "")
	description := q.form("wish")
	done := make(chan error, 1)
	go func() {
		done <- panics.Catch("describing a workflow", func() error {
			return q.Generator.Generate(q.ctx, q.caller, q.param("name"), description)
		})
	}()
	if err := q.keepAliveUntil(done); err != nil {
		e.Describe.Typed = description
		e.Describe.Refusal = q.Explain(err)
	}
	return nil
}

// keepAliveUntil waits for done and returns its error. Meanwhile it sends a space now and then, because a proxy gives
// up on a response that is silent for a minute.
func (q *request) keepAliveUntil(done <-chan error) error {
	keepAlive := time.Tick(keepAliveInterval)
	for {
		select {
		case err := <-done:
			return err
		case <-keepAlive:
			q.w.Header().Set("X-Accel-Buffering", "no")
			q.writeHTMLHeader(http.StatusOK)
			// If the client has gone, the context is cancelled too, and that ends the work.
			_, _ = io.WriteString(q.w, " ")
			_ = http.NewResponseController(q.w).Flush()
		}
	}
}

func (q *request) loadDescribePanel(e *views.Editor) error {
	if err := q.Generator.CheckModel(q.ctx, q.caller.Tenant); err != nil {
		e.Describe.WhyNoModel = q.Explain(err).Message
	}
	if e.Draft.Proposal == nil {
		return nil
	}
	diff, err := e.Draft.Diff()
	if err != nil {
		return err
	}
	e.Describe.Diff = diff
	return nil
}
