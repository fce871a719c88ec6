// Package audit records who did what and when. An entry is written in the transaction of the change that it is
// about, and must never be given a secret.
package audit

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/db"
)

// maxDetail is the length to which an entry's detail is shortened.
const maxDetail = 2000

// Entry is an action that is about to be recorded.
type Entry struct {
	Caller access.Caller
	// Action is an area and a verb, such as "secret.delete". Subject names what it was done to.
	Action, Subject, Detail string
}

// Areas lists what an action may begin with, in the order in which the log's filter offers them.
var Areas = slices.Concat([]string{"session", "person", "invitation", "token", "tenant", "secret"}, resourceAreas)

// resourceAreas lists the areas whose subject is the name of a resource. Each kind of resource is one of them.
var resourceAreas = listResourceAreas()

func listResourceAreas() []string {
	// The filter offers these first, and then the remaining kinds.
	areas := []string{"review", "approval", "run", "workflow", "credential", "playbook", "agent"}
	for _, kind := range resource.Kinds {
		if !slices.Contains(areas, kind.Noun) {
			areas = append(areas, kind.Noun)
		}
	}
	return append(areas, "template")
}

// NewEntry returns an entry whose detail is formatted as by fmt.Sprintf.
func NewEntry(caller access.Caller, action, subject, detail string, args ...any) Entry {
	return Entry{Caller: caller, Action: action, Subject: subject, Detail: fmt.Sprintf(detail, args...)}
}

// Record writes entries in one statement.
func Record(ctx context.Context, q *db.Queries, entries ...Entry) error {
	var rows db.InsertAuditParams
	for _, e := range entries {
		rows.TenantIds = append(rows.TenantIds, e.Caller.Tenant.ID)
		rows.Ids = append(rows.Ids, db.NewID())
		rows.Actors = append(rows.Actors, e.Caller.Name)
		rows.Addresses = append(rows.Addresses, e.Caller.Address)
		rows.Actions = append(rows.Actions, e.Action)
		rows.Subjects = append(rows.Subjects, value.Printable(e.Subject))
		rows.Details = append(rows.Details, value.Printable(value.Shorten(e.Detail, maxDetail)))
	}
	if err := q.InsertAudit(ctx, rows); err != nil {
		return fmt.Errorf("write to the audit log: %w", err)
	}
	return nil
}
