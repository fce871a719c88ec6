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

// generate shows a refusal beside what was asked, which stays as it was typed.
func (q *request) generate(e *views.Editor) error {
	if q.kind.Name != resource.KindWorkflow {
		return problem.New(problem.Invalid, "Only a workflow can be generated.")
	}
	e.Set("ask", "1", "step", "", "source", "")
	done := make(chan error, 1)
	go func() {
		done <- panics.Catch("describing a workflow", func() error {
			return q.Generator.Generate(q.ctx, q.caller, q.param("name"), q.form("wish"))
		})
	}()
	for pulse := time.Tick(pulseEvery); ; {
		select {
		case err := <-done:
			if err != nil {
				e.Ask.Typed, e.Ask.Refusal = q.form("wish"), q.Explain(err)
			}
			return nil
		case <-pulse: // A proxy gives up on an answer that is silent for a minute.
			q.w.Header().Set("X-Accel-Buffering", "no")
			q.begin(http.StatusOK)
			_, _ = io.WriteString(q.w, " ")
			_ = http.NewResponseController(q.w).Flush() // If the reader has gone, so has the context.
		}
	}
}

func (q *request) fillAsk(e *views.Editor) (err error) {
	if refusal := q.Generator.Ready(q.ctx, q.caller.Tenant); refusal != nil {
		e.Ask.NoModel = q.Explain(refusal).Message
	}
	if e.Draft.Proposal != nil {
		e.Ask.Diff, err = e.Draft.Diff()
	}
	return err
}
