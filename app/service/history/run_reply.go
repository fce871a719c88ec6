package history

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/panics"
	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/live"
	"millrace/db"
)

// quickReply is how long a new run's reply is awaited without a query. It is also the most that is lost if the signal
// came before the wait began, and the reply is not in this server's memory.
const quickReply = 250 * time.Millisecond

// Reply is a run's answer to the request that started it.
type Reply struct {
	Status int
	// Headers has a text under each name, which is in lower case.
	Headers *value.Object
	// Body is a text, a file's value, any other value to be sent as JSON, or nil for none.
	Body any
}

// AwaitReply waits until a run has responded. The reply is nil if the run ended without one, the time is up or the
// server is stopping. The status is empty, at once, if the version that the run is of has no step that responds.
func (h *History) AwaitReply(
	ctx context.Context, tenant access.Tenant, id uuid.UUID, limit time.Duration,
) (*Reply, run.Status, error) {
	var status run.Status
	var stored run.Reply
	err := h.waiter.Until(ctx, live.RunAnswered(id), limit, func() (bool, error) {
		err := onOwnStack(func() error {
			return db.RetryTransientExec(ctx, func() (err error) {
				stored, status, err = h.findReply(ctx, tenant, id)
				return err
			})
		})
		return stored.Visit != 0 || status == "" || status.Ended(), err
	})
	if err != nil || stored.Visit == 0 {
		return nil, status, err
	}

	if err := memory.TakeForText(ctx, stored.Bytes); err != nil {
		return nil, status, err
	}
	output, err := h.queries.VisitOutput(ctx, db.VisitOutputParams{TenantID: tenant.ID, RunID: id, Number: stored.Visit})
	if err != nil {
		return nil, status, fmt.Errorf("read the reply of run %s: %w", id, err)
	}
	reply, err := decodeReply(value.JSON(output))
	return reply, status, err
}

// AwaitQuickReply waits a moment for the reply of a run that the caller has just started, and makes no query.
// Without a reply, isSignalled says whether AwaitReply is likely to answer at once.
func (h *History) AwaitQuickReply(ctx context.Context, id uuid.UUID, limit time.Duration) (reply *Reply, isSignalled bool) {
	var output value.JSON
	calls := 0
	// Errors are left for AwaitReply, which meets them again.
	_ = h.waiter.Until(ctx, live.RunAnswered(id), min(limit, quickReply), func() (bool, error) {
		calls++
		output, _ = recall[value.JSON](h, replyKey(id))
		return output != "" || calls > 1, nil
	})
	if output == "" {
		return nil, calls > 1
	}
	reply, _ = decodeReply(output)
	return reply, true
}

// findReply returns an empty status for a run that can't respond.
func (h *History) findReply(ctx context.Context, tenant access.Tenant, id uuid.UUID) (run.Reply, run.Status, error) {
	row, err := h.runRow(ctx, db.GetRunParams{TenantID: tenant.ID, ID: id})
	if err != nil {
		return run.Reply{}, "", err
	}
	summary, state, err := decodeRun(row)
	if err != nil || state.Reply.Visit != 0 {
		return state.Reply, state.Status, err
	}
	version, err := h.catalog.Version(ctx, tenant.ID, row.VersionID)
	if err != nil || !summary.DefinitionIn(version.Workflow).Responds() {
		return run.Reply{}, "", err
	}
	return run.Reply{}, state.Status, nil
}

func decodeReply(output value.JSON) (*Reply, error) {
	defer value.AcquireParseSlot(len(output))()
	fields, err := output.Object()
	if err != nil {
		return nil, fmt.Errorf("decode a reply: %w", err)
	}
	return &Reply{Status: int(fields.Float("status")), Headers: fields.Object("headers"), Body: fields.Get("body")}, nil
}

// onOwnStack calls a function on another goroutine. A query grows a stack to many times
// the size that waiting needs, and thousands of requests may go on to wait with theirs.
func onOwnStack(do func() error) error {
	done := make(chan error)
	go func() { done <- panics.Catch("look for a reply", do) }()
	return <-done
}
