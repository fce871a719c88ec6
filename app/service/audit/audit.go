// Package audit records who did what and when. An entry is written in the
// transaction of the change that it tells of, and is never handed a secret.
package audit

import (
	"context"
	"fmt"

	"millrace/app/core/access"
	"millrace/app/core/value"
	"millrace/db"
)

const maxDetail = 2000

// Entry is something that was done.
type Entry struct {
	Caller access.Caller
	// Action is an area and a verb, such as "secret.delete". Subject names what it was done to.
	Action, Subject, Detail string
}

// titledAreas are those whose subject is the name of a resource, which also has a title.
var titledAreas = []string{
	"review", "approval", "run", "workflow", "credential", "playbook", "agent", "model", "mcp-server", "skill", "evaluation", "template",
}

// Areas lists what an action may begin with.
var Areas = append([]string{"session", "person", "invitation", "token", "tenant", "secret"}, titledAreas...)

// Did makes an entry.
func Did(caller access.Caller, action, subject, detail string, args ...any) Entry {
	return Entry{caller, action, subject, fmt.Sprintf(detail, args...)}
}

// Record writes entries in one statement.
func Record(ctx context.Context, q *db.Queries, entries ...Entry) error {
	var rows db.InsertAuditParams
	for _, e := range entries {
		rows.TenantIds, rows.Ids = append(rows.TenantIds, e.Caller.Tenant.ID), append(rows.Ids, db.NewID())
		rows.Actors, rows.Addresses = append(rows.Actors, e.Caller.Name), append(rows.Addresses, e.Caller.Address)
		rows.Actions, rows.Subjects = append(rows.Actions, e.Action), append(rows.Subjects, value.Printable(e.Subject))
		rows.Details = append(rows.Details, value.Printable(value.Shorten(e.Detail, maxDetail)))
	}
	return q.InsertAudit(ctx, rows)
}
