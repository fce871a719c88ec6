package catalog

import (
	"context"
	"fmt"
	"math"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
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

	edition VersionRef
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
	return Past{newRevision(row), version, VersionRef{row.Number, row.ID, row.Hash}}, err
}

// Basis is the version that another is best compared with; 0 for none. A reviewer must see all that differs from what
// runs, and a decided review goes on showing that. It is never a version that was not allowed to run.
func (c *Catalog) Basis(ctx context.Context, tenant access.Tenant, e Entry, r Revision) (int, error) {
	switch {
	case r.Review == Pending && e.Idle:
		return 0, nil
	case r.Review == Pending:
		return e.Version, nil
	}
	against, err := c.queries.ReviewedAgainst(ctx, db.ReviewedAgainstParams{TenantID: tenant.ID, ResourceID: e.ID, Number: r.Number})
	if err != nil {
		return 0, fmt.Errorf("read the review of version %d: %w", r.Number, err)
	}
	if against >= 0 {
		return against, nil
	}
	return c.queries.LatestCleared(ctx, db.LatestClearedParams{TenantID: tenant.ID, ResourceID: e.ID, Before: r.Number})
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

// RollBack saves an earlier version's spec again, as the newest. It is checked like any other save, and leaves the metadata as it is.
// seen is the latest version as the caller last saw it, or 0 if any may be undone.
func (c *Catalog) RollBack(ctx context.Context, caller access.Caller, entry Entry, number, seen int) (Saved, error) {
	if err := caller.Require(ToChange(entry.Kind)); err != nil {
		return Saved{}, err
	}
	return c.amend(ctx, caller, entry.Kind, entry.Name, func(s saver, current Entry, r *resource.Resource) error {
		past, err := c.past(ctx, s.queries, caller.Tenant, current, number)
		if err != nil {
			return err
		}
		r.Spec = past.Version.Spec
		if seen == 0 || seen == current.Latest.Version || past.Hash == current.Latest.Hash {
			return nil
		}
		latest, err := c.past(ctx, s.queries, caller.Tenant, current, current.Latest.Version)
		if err != nil {
			return err
		}
		return problem.New(problem.Conflict, "Nothing was rolled back, because %s saved version %d after you opened this page. "+
			"Rolling back would undo that too. Look at it, and roll back again if you still want to.", latest.CreatedBy, latest.Number)
	})
}
