package catalog

import (
	"context"
	"math"
	"time"

	"millrace/app/access"
	"millrace/app/format"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/value"
	"millrace/db"
)

// Revision says who made a version, and when.
type Revision struct {
	Number                 int
	Hash, CreatedBy        string
	CreatedAt              time.Time
	Review                 Review
	ReviewedBy, ReviewNote string
}

func newRevision(row db.FindVersionRow) Revision {
	return Revision{row.Number, row.Hash, row.CreatedBy, row.CreatedAt, Review(row.Review), row.ReviewedBy, row.ReviewNote}
}

// History returns a page of a resource's versions.
func (c *Catalog) History(ctx context.Context, tenant access.Tenant, entry Entry, page paging.Request) (paging.Page[Revision], error) {
	before, err := page.BeforeNumber()
	if err != nil {
		return paging.Page[Revision]{}, err
	}
	rows, err := c.queries.ListVersions(ctx, db.ListVersionsParams{TenantID: tenant.ID, ResourceID: entry.ID, Before: before, Count: page.Fetch()})
	revisions := make([]Revision, len(rows))
	for i, row := range rows {
		revisions[i] = newRevision(db.FindVersionRow(row))
	}
	return paging.Cut(page, revisions, func(r Revision) any { return r.Number }), err
}

// Past is one version from a resource's history.
type Past struct {
	Revision
	Version *Version

	edition Edition
}

// Past finds a version by its number.
func (c *Catalog) Past(ctx context.Context, tenant access.Tenant, entry Entry, number int) (Past, error) {
	return c.past(ctx, c.queries, tenant, entry, number)
}

func (c *Catalog) past(ctx context.Context, q *db.Queries, tenant access.Tenant, entry Entry, number int) (Past, error) {
	row, err := q.FindVersion(ctx, db.FindVersionParams{TenantID: tenant.ID, ResourceID: entry.ID, Number: min(max(number, 0), math.MaxInt32)})
	if db.IsNoRows(err) {
		return Past{}, problem.New(problem.NotFound, "%q has no version %d. Its latest is %d.", entry.Name, number, entry.Latest.Version)
	} else if err != nil {
		return Past{}, err
	}
	version, err := c.versions.load(ctx, q, tenant.ID, row.ID)
	return Past{newRevision(row), version, Edition{row.Number, row.ID, row.Hash}}, err
}

// Basis is the version that another is best compared with. A reviewer must see all that differs from what runs.
func (e Entry) Basis(r Revision) int {
	switch {
	case r.Review != Pending:
		return r.Number - 1
	case e.Idle:
		return 0
	default:
		return e.Version
	}
}

// Diff compares two versions, of which the first may be 0 for nothing.
func (c *Catalog) Diff(ctx context.Context, tenant access.Tenant, entry Entry, from, to int) (format.Diff, error) {
	var specs [2]*value.Object
	for i, number := range []int{from, to} {
		if number != 0 || i > 0 {
			past, err := c.Past(ctx, tenant, entry, number)
			if err != nil {
				return format.Diff{}, err
			}
			specs[i] = past.Version.Spec
		}
	}
	return format.Compare(specs[0], specs[1])
}

// RollBack saves an earlier version's spec again, as the newest. It is checked like any other save.
func (c *Catalog) RollBack(ctx context.Context, caller access.Caller, entry Entry, number int) (Saved, error) {
	past, err := c.Past(ctx, caller.Tenant, entry, number)
	if err != nil {
		return Saved{}, err
	}
	current, err := c.Latest(ctx, caller.Tenant, entry)
	if err != nil {
		return Saved{}, err
	}
	document := format.Document(current)
	document.Set("spec", past.Version.Spec)
	return c.Apply(ctx, caller, []format.File{{Data: []byte(value.Encode(document))}})
}
