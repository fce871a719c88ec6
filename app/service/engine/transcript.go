package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/journal"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/db"
)

// Preview is how many characters of each text a transcript has.
const Preview = 30_000

// Entry is a line of a transcript. Bytes is the length of its whole text.
type Entry struct {
	journal.Entry
	Number, Bytes int
	At            time.Time
}

// Transcript is a page of a turn's entries, newest first, and the replies that are being written.
type Transcript struct {
	paging.Page[Entry]
	Writing []journal.Entry
	// Status is empty unless the turn is in progress.
	Status run.Status
}

// Transcript is empty for work that is no agent's.
func (e *Engine) Transcript(ctx context.Context, tenant access.Tenant, at Place, page paging.Request) (t Transcript, err error) {
	open, err := e.openAt(ctx, tenant, at)
	before, cursorErr := page.BeforeNumber()
	if err = cmp.Or(err, cursorErr); err != nil {
		return t, err
	}
	// What is being written is read first. If it ends meanwhile, it is there twice rather than not at all.
	var chunks []db.ListChunksRow
	for _, task := range cmp.Or(open, &run.Visit{}).Tasks {
		if task.Part == at.Part && page.Cursor == "" {
			t.Status = task.Status()
			chunks, err = e.reads.ListChunks(ctx, db.ListChunksParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Try: task.Try, Preview: Preview})
		}
	}
	rows, listErr := e.reads.ListEntries(ctx, db.ListEntriesParams{
		TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item, Round: at.Round, Before: before, Count: page.Fetch(), Preview: Preview,
	})
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		entries[i] = Entry{Entry: journal.Entry{Text: row.Text}, Number: row.Number, Bytes: row.Bytes, At: row.RecordedAt}
		err = cmp.Or(err, decode(row.Entry, &entries[i].Entry))
	}
	for _, row := range chunks {
		if t.Status == run.Running && row.Key != requestKey && !slices.ContainsFunc(entries, func(e Entry) bool { return e.Kind == journal.Reply && e.Key == row.Key }) {
			t.Writing = append(t.Writing, journal.Entry{Kind: journal.Reply, Key: row.Key, Agent: row.Agent, Text: row.Text})
		}
	}
	t.Page = paging.Cut(page, entries, func(e Entry) any { return e.Number })
	return t, cmp.Or(err, listErr)
}

// EntryText reads all of one entry's text.
func (e *Engine) EntryText(ctx context.Context, tenant access.Tenant, at Place, number int) (string, error) {
	if _, err := e.openAt(ctx, tenant, at); err != nil {
		return "", err
	}
	text, err := e.reads.EntryText(ctx, db.EntryTextParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item, Round: at.Round, Number: min(max(number, 0), 1e9)})
	if db.IsNoRows(err) {
		err = problem.New(problem.NotFound, "The transcript has no entry %d.", number)
	}
	return text, err
}
