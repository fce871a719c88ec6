package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/catalog"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/value"
)

// maxChat is how many messages a chat remembers.
const maxChat = 20

// Chat tries a playbook's draft with a message. That is a test run of one agent step, which shares the
// session of the message that it comes after, and cancels that if it is still being answered.
func (e *Engine) Chat(ctx context.Context, caller access.Caller, d *catalog.Draft, message string, after uuid.UUID) (uuid.UUID, error) {
	if strings.TrimSpace(message) == "" {
		return uuid.Nil, problem.New(problem.Invalid, "The message is empty. Write something to the playbook.")
	}
	earlier, err := e.ChatUpTo(ctx, caller.Tenant, d, after)
	if err != nil {
		return uuid.Nil, err
	}
	w, playbook, err := e.Catalog.ForChat(ctx, caller, d)
	if err != nil {
		return uuid.Nil, err
	}
	trial := &Trial{Playbook: playbook, Chat: earlier[max(len(earlier)-maxChat+1, 0):]}
	return e.launchTest(ctx, caller, d, after, Launch{Workflow: w, Inputs: value.NewObject("message", message), lineage: Lineage{Test: trial}})
}

// ChatUpTo lists the runs of a chat, given its last. It is empty for uuid.Nil.
func (e *Engine) ChatUpTo(ctx context.Context, tenant access.Tenant, d *catalog.Draft, last uuid.UUID) ([]uuid.UUID, error) {
	if last == uuid.Nil {
		return nil, nil
	}
	r, err := e.Run(ctx, tenant, last, Detail{Visits: 1})
	if err != nil {
		return nil, err
	}
	if r.workflowID != d.ID || d.Kind != resource.KindPlaybook {
		return nil, problem.New(problem.Invalid, "The run %s is no message to this playbook.", last)
	}
	return append(slices.Clone(r.chat()), last), nil
}
