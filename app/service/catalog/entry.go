package catalog

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/db"
)

// Entry describes a saved resource, without its spec.
type Entry struct {
	ID                             uuid.UUID
	Kind, Name, Title, Description string
	// Alias is the id that a workflow had where its file came from.
	Alias string
	Tags  []string
	// VersionRef is the live version, which is the one that runs. While there is none, it is the latest.
	VersionRef
	// NoLiveVersion is set while there is no live version, because none has passed its review.
	NoLiveVersion bool
	// Latest is the version that edits start from, and Review is the state of its review.
	Latest VersionRef
	Review Review
	// Enabled says whether the triggers that start a workflow by themselves are on. It has no effect on manual runs.
	Enabled bool
	// Archived is set for a workflow that is kept only for its history.
	Archived  bool
	UpdatedAt time.Time
	// Listener is who last asked for a test delivery to a workflow's webhook, and has not had one.
	Listener Listener

	sealedSecret []byte
}

// VersionRef identifies one version of a resource.
type VersionRef struct {
	Version   int
	VersionID int64
	Hash      string
}

func newEntry(row db.GetResourceRow) Entry {
	r := row.Resource
	e := Entry{
		ID:            r.ID,
		Kind:          r.Kind,
		Name:          r.Name,
		Title:         r.Title,
		Description:   r.Description,
		Tags:          r.Tags,
		VersionRef:    VersionRef{Version: cmp.Or(r.Live, r.Latest), VersionID: row.VersionID, Hash: row.Hash},
		NoLiveVersion: r.Live == 0,
		Latest:        VersionRef{Version: r.Latest, VersionID: row.LatestID, Hash: row.LatestHash},
		Review:        Review(row.Review),
		Enabled:       r.Enabled,
		Archived:      r.Archived,
		UpdatedAt:     r.UpdatedAt,
		sealedSecret:  r.Secret,
	}
	if r.ListensUntil != nil {
		e.Listener = Listener{Name: r.Listener, Until: *r.ListensUntil}
	}
	if r.Alias != nil {
		e.Alias = *r.Alias
	}
	return e
}

func (e Entry) kind() *resource.Kind { return resource.KindOf(e.Kind) }

// isNew reports whether the resource has yet to be saved for the first time.
func (e Entry) isNew() bool { return e.Version == 0 }

// references lists the texts that a spec may refer to the resource by.
func (e Entry) references() []string {
	if e.Alias == "" {
		return []string{e.Name, e.ID.String()}
	}
	return []string{e.Name, e.ID.String(), e.Alias}
}

// Status sums up whether a resource can be used.
type Status string

const (
	// Drafted means that no version may run, and none waits for review.
	Drafted Status = "draft"
	// PendingApproval means that the latest version waits for review. An earlier one may be running.
	PendingApproval Status = "pending_approval"
	// Active means that there is a live version.
	Active Status = "active"
	// Archived means that a workflow is kept only for its history.
	Archived Status = "archived"
)

// Status returns the resource's status.
func (e Entry) Status() Status {
	switch {
	case e.Archived:
		return Archived
	case e.Review == Pending:
		return PendingApproval
	case e.NoLiveVersion:
		return Drafted
	default:
		return Active
	}
}

// AwaitsPromotion reports whether the latest version may run but doesn't, because prod points at another.
func (e Entry) AwaitsPromotion() bool { return e.Review.AllowsRunning() && e.Hash != e.Latest.Hash }

// TriggersOn reports whether a workflow's triggers should start runs.
func (e Entry) TriggersOn() bool { return e.Enabled && !e.NoLiveVersion }

// Get finds a resource by its id, name or alias.
func (c *Catalog) Get(ctx context.Context, tenant access.Tenant, kind, ref string) (Entry, error) {
	return c.reader(tenant).get(ctx, kind, ref)
}

func (r reader) get(ctx context.Context, kind, ref string) (Entry, error) {
	entry, found, err := r.find(ctx, kind, ref)
	if err != nil {
		return Entry{}, err
	}
	if !found {
		return Entry{}, problem.New(problem.NotFound,
			"There is no %s named %q. Check the name, or create it.", kind, value.Shorten(ref, 80))
	}
	return entry, nil
}

// find is get for callers to whom a missing resource is not an error.
func (r reader) find(ctx context.Context, kind, ref string) (entry Entry, found bool, err error) {
	params := db.GetResourceParams{TenantID: r.tenant.ID, Kind: kind, Name: value.Printable(ref)}
	if id, err := uuid.Parse(ref); err == nil {
		params.ID = &id
	}
	row, err := r.queries.GetResource(ctx, params)
	if db.IsNoRows(err) {
		return Entry{}, false, nil
	}
	if err != nil {
		return Entry{}, false, fmt.Errorf("find a resource: %w", err)
	}
	return newEntry(row), true, nil
}

// Search narrows a list of resources.
type Search struct {
	// Text is looked for in names, titles, descriptions and tags.
	Text string
	// Archived lists the archived resources in place of the others.
	Archived bool
}

// List returns a page of the resources of one kind, newest first.
func (c *Catalog) List(
	ctx context.Context, tenant access.Tenant, kind string, search Search, page paging.Request,
) (paging.Page[Entry], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Entry]{}, err
	}
	rows, err := c.queries.ListResources(ctx, db.ListResourcesParams{
		TenantID: tenant.ID,
		Kind:     kind,
		Search:   value.Printable(strings.TrimSpace(search.Text)),
		Archived: search.Archived,
		Before:   before,
		Count:    page.Fetch(),
	})
	if err != nil {
		return paging.Page[Entry]{}, fmt.Errorf("list resources: %w", err)
	}
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		entries[i] = newEntry(db.GetResourceRow(row))
	}
	return paging.Cut(page, entries, func(e Entry) any { return e.ID }), nil
}
