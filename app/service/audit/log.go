package audit

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/value"
	"millrace/db"
)

// The headers of an export.
const (
	CSVType        = "text/csv; charset=utf-8"
	CSVDisposition = `attachment; filename="audit.csv"`
)

// Log reads the entries.
type Log struct{ queries *db.Queries }

// NewLog returns the log in a database.
func NewLog(pool *pgxpool.Pool) *Log { return &Log{db.New(pool)} }

// Line is an entry as it was recorded.
type Line struct {
	ID                                      uuid.UUID
	At                                      time.Time
	Actor, Address, Action, Subject, Detail string
}

// Query narrows the log. Action may be only an area, and Actor a part of a name. Each word of Text is
// looked for anywhere in an entry, and in the title of its subject.
type Query struct{ Action, Actor, Text, Since, Until string }

// List returns a page of a tenant's log.
func (l *Log) List(ctx context.Context, tenant access.Tenant, query Query, page paging.Request) (paging.Page[Line], error) {
	period, err := paging.ParsePeriod(query.Since, query.Until, time.Now())
	cursor, cursorErr := page.BeforeID()
	if err = cmp.Or(err, cursorErr); err != nil {
		return paging.Page[Line]{}, err
	}
	clean := func(text string) string { return value.Printable(strings.TrimSpace(text)) }
	params := db.ListAuditParams{
		TenantID: tenant.ID, Since: period.Since, Until: period.End(), Count: page.Fetch(),
		Action: clean(query.Action), Actor: clean(query.Actor),
		Words: strings.Fields(value.Shorten(clean(query.Text), maxDetail)), TitledAreas: titledAreas,
	}
	params.After, params.Before = db.IDsAround(params.Since, params.Until, cursor)
	rows, err := l.queries.ListAudit(ctx, params)
	lines := make([]Line, len(rows))
	for i, row := range rows {
		lines[i] = Line(row)
	}
	return paging.Cut(page, lines, func(l Line) any { return l.ID }), err
}

// Export refuses a bad query at once, and otherwise returns what writes all of its lines as CSV.
func (l *Log) Export(ctx context.Context, tenant access.Tenant, query Query) (write func(io.Writer) error, _ error) {
	request := paging.Request{Limit: 1000}
	page, err := l.List(ctx, tenant, query, request)
	return func(to io.Writer) error {
		_, _ = io.WriteString(to, "\uFEFF") // Without it, Excel doesn't read UTF-8. Flush reports a failure.
		file := csv.NewWriter(to)
		_ = file.Write([]string{"time", "actor", "address", "action", "subject", "detail"})
		for {
			for _, line := range page.Items {
				_ = file.Write([]string{line.At.UTC().Format(time.RFC3339), asText(line.Actor), line.Address, line.Action, asText(line.Subject), asText(line.Detail)})
			}
			if file.Flush(); page.Next == "" || file.Error() != nil {
				return file.Error()
			}
			request.Cursor = page.Next
			if page, err = l.List(ctx, tenant, query, request); err != nil {
				return err
			}
		}
	}, err
}

// laterCells is for a spreadsheet that splits at semicolons or tabs, to which a text's middle may be the start of a cell.
var laterCells = regexp.MustCompile(`([;\t\r\n][\s"]*)([=+@-])`)

// asText keeps a spreadsheet from reading a cell as a formula or a number.
func asText(cell string) string {
	cell = laterCells.ReplaceAllString(cell, "$1'$2")
	if first, _ := utf8.DecodeRuneInString(cell); cell != "" && !unicode.IsLetter(first) {
		return "'" + cell
	}
	return cell
}
