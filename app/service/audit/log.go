package audit

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/value"
	"millrace/db"
)

// Log reads the recorded entries.
type Log struct{ queries *db.Queries }

// NewLog returns the log that is stored in a database.
func NewLog(pool *pgxpool.Pool) *Log { return &Log{queries: db.New(pool)} }

// Line is an entry as it was recorded.
type Line struct {
	ID                                      uuid.UUID
	At                                      time.Time
	Actor, Address, Action, Subject, Detail string
}

// Query narrows the log. A field that is empty matches everything.
type Query struct {
	// Action is a whole action, or only its area.
	Action string
	// Actor is any part of the actor's name.
	Actor string
	// Text holds words that must each be somewhere in an entry, or in the title of its subject.
	Text string
	// Since and Until are read by paging.ParsePeriod.
	Since, Until string
}

// List returns a page of a tenant's log, newest first.
func (l *Log) List(ctx context.Context, tenant access.Tenant, query Query, page paging.Request) (paging.Page[Line], error) {
	period, err := paging.ParsePeriod(query.Since, query.Until, time.Now())
	if err != nil {
		return paging.Page[Line]{}, err
	}
	cursor, err := page.BeforeID()
	if err != nil {
		return paging.Page[Line]{}, err
	}
	params := db.ListAuditParams{
		TenantID:    tenant.ID,
		Since:       period.Since,
		Until:       period.End(),
		Count:       page.Fetch(),
		Action:      searchTerm(query.Action),
		Actor:       searchTerm(query.Actor),
		Words:       strings.Fields(value.Shorten(searchTerm(query.Text), maxDetail)),
		TitledAreas: resourceAreas,
	}
	params.After, params.Before = db.IDsAround(params.Since, params.Until, cursor)
	rows, err := l.queries.ListAudit(ctx, params)
	if err != nil {
		return paging.Page[Line]{}, fmt.Errorf("read the audit log: %w", err)
	}
	lines := make([]Line, len(rows))
	for i, row := range rows {
		lines[i] = Line(row)
	}
	return paging.Cut(page, lines, func(line Line) any { return line.ID }), nil
}

func searchTerm(text string) string { return value.Printable(strings.TrimSpace(text)) }
