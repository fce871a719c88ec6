// Package catalog stores a tenant's resources and their versions. A save is all
// or nothing, a version never changes, and a secret goes in but comes out only
// to the step or webhook that uses it.
package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// Catalog is the service.
type Catalog struct {
	// OnChange, if set, is called inside each transaction that changes what a workflow's triggers do.
	OnChange func(context.Context, pgx.Tx, Workflow) error

	pool     *pgxpool.Pool
	queries  *db.Queries
	key      *secret.Key
	env      []string
	versions versionCache
}

// New returns the catalog in a database. env names the variables that templates may read.
func New(pool *pgxpool.Pool, key *secret.Key, env []string) *Catalog {
	return &Catalog{pool: pool, queries: db.New(pool), key: key, env: env}
}

// Key is the installation's, for what runs have to keep secret.
func (c *Catalog) Key() *secret.Key { return c.key }

// Entry is a resource at its live version, which is the one that runs. While it has none, that is its latest.
type Entry struct {
	ID                             uuid.UUID
	Kind, Name, Title, Description string
	// Alias is the id that a workflow had where its file came from.
	Alias string
	Tags  []string
	VersionRef
	// Idle is set while no version may run.
	Idle bool
	// Latest is the version that edits go on from, and Review is where that one stands.
	Latest VersionRef
	Review Review
	// Enabled is whether a workflow's webhook, schedule and poll are live. Manual runs don't ask.
	Enabled bool
	// Archived is set for a workflow that is kept only for its history.
	Archived  bool
	UpdatedAt time.Time

	sealed []byte
}

// VersionRef names one version.
type VersionRef struct {
	Version   int
	VersionID int64
	Hash      string
}

// Status is where a resource stands in its life.
type Status string

// The statuses. One that is a draft has no version that may run, and none that waits for review.
const (
	Drafted         Status = "draft"
	PendingApproval Status = "pending_approval"
	Active          Status = "active"
	Archived        Status = "archived"
)

// Status is pending even while an earlier version runs.
func (e Entry) Status() Status {
	switch {
	case e.Archived:
		return Archived
	case e.Review == Pending:
		return PendingApproval
	case e.Idle:
		return Drafted
	default:
		return Active
	}
}

// Held reports whether the latest version could run, but another is in prod.
func (e Entry) Held() bool { return e.Review.Clears() && e.Hash != e.Latest.Hash }

// Listens reports whether a workflow's triggers are to fire.
func (e Entry) Listens() bool { return e.Enabled && !e.Idle }

func newEntry(row db.GetResourceRow) Entry {
	r := row.Resource
	return Entry{
		Alias: *cmp.Or(r.Alias, new("")),
		ID:    r.ID, Kind: r.Kind, Name: r.Name, Title: r.Title, Description: r.Description, Tags: r.Tags,
		VersionRef: VersionRef{cmp.Or(r.Live, r.Latest), row.VersionID, row.Hash}, Idle: r.Live == 0, Latest: VersionRef{r.Latest, row.LatestID, row.LatestHash}, Review: Review(row.Review),
		Enabled: r.Enabled, Archived: r.Archived, UpdatedAt: r.UpdatedAt, sealed: r.Secret,
	}
}

// HasSecret reports whether a credential has its secret, or a workflow one for its webhook.
func (e Entry) HasSecret() bool { return e.sealed != nil }

// SecretStamp changes whenever the secret does, and reveals nothing of it.
func (e Entry) SecretStamp() string { return fmt.Sprintf("%.8x", sha256.Sum256(e.sealed)) }

// Get finds a resource by its id, name or alias.
func (c *Catalog) Get(ctx context.Context, tenant access.Tenant, kind, ref string) (Entry, error) {
	return get(ctx, c.queries, tenant, kind, ref)
}

func get(ctx context.Context, q *db.Queries, tenant access.Tenant, kind, ref string) (Entry, error) {
	entry, found, err := find(ctx, q, tenant, kind, ref)
	if err == nil && !found {
		err = problem.New(problem.NotFound, "There is no %s named %q. Check the name, or create it.", kind, value.Shorten(ref, 80))
	}
	return entry, err
}

func find(ctx context.Context, q *db.Queries, tenant access.Tenant, kind, ref string) (_ Entry, found bool, _ error) {
	params := db.GetResourceParams{TenantID: tenant.ID, Kind: kind, Name: value.Printable(ref)}
	if id, err := uuid.Parse(ref); err == nil {
		params.ID = &id
	}
	row, err := q.GetResource(ctx, params)
	if db.IsNoRows(err) {
		return Entry{}, false, nil
	}
	return newEntry(row), err == nil, err
}

// Search narrows a list. Text is looked for in names, titles, descriptions and tags.
type Search struct {
	Text     string
	Archived bool
}

// List returns a page of one kind, newest first.
func (c *Catalog) List(ctx context.Context, tenant access.Tenant, kind string, search Search, page paging.Request) (paging.Page[Entry], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Entry]{}, err
	}
	rows, err := c.queries.ListResources(ctx, db.ListResourcesParams{
		TenantID: tenant.ID, Kind: kind, Search: value.Printable(strings.TrimSpace(search.Text)), Archived: search.Archived, Before: before, Count: page.Fetch(),
	})
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		entries[i] = newEntry(db.GetResourceRow(row))
	}
	return paging.Cut(page, entries, func(e Entry) any { return e.ID }), err
}

// Titles maps the names of one kind to what people call them.
func (c *Catalog) Titles(ctx context.Context, tenant access.Tenant, kind string) (map[string]string, error) {
	rows, err := c.queries.ResourceNames(ctx, tenant.ID)
	titles := map[string]string{}
	for _, row := range rows {
		if row.Kind == kind {
			titles[row.Name] = cmp.Or(row.Title, row.Name)
		}
	}
	return titles, err
}

// known is what a tenant's documents are checked against.
func (c *Catalog) known(ctx context.Context, q *db.Queries, tenant access.Tenant) (field.Known, error) {
	all, err := names(ctx, q, tenant)
	specs := map[string][]*value.Object{}
	return field.Known{Catalog: all, Env: c.env, Workflow: func(name string) []*value.Object {
		if _, asked := specs[name]; !asked {
			e, found, _ := find(ctx, q, tenant, resource.KindWorkflow, name) // If the database has gone, so will the save.
			for _, id := range slices.Compact([]int64{e.Latest.VersionID, e.VersionID}) {
				if v, err := c.versions.load(ctx, q, tenant.ID, id); found && err == nil {
					specs[name] = append(specs[name], v.Spec)
				}
			}
		}
		return specs[name]
	}}, err
}

// Known lists the names that a tenant's documents may refer to.
func (c *Catalog) Known(ctx context.Context, tenant access.Tenant) (field.Catalog, error) {
	return names(ctx, c.queries, tenant)
}

// names lists everything that a reference may say.
func names(ctx context.Context, q *db.Queries, tenant access.Tenant) (field.Catalog, error) {
	rows, err := q.ResourceNames(ctx, tenant.ID)
	if err != nil {
		return nil, err
	}
	known := field.Catalog{}
	for _, row := range rows {
		known[row.Kind] = append(known[row.Kind], row.Name)
		if row.Alias != nil {
			known[row.Kind+field.OtherNames] = append(known[row.Kind+field.OtherNames], *row.Alias)
		}
		known[row.Kind+field.OtherNames] = append(known[row.Kind+field.OtherNames], row.ID.String())
	}
	known[workflow.ToolKind] = workflow.SuggestTools(known)
	secrets, err := q.ListSecrets(ctx, tenant.ID)
	for _, row := range secrets {
		known[workflow.SecretKind] = append(known[workflow.SecretKind], row.Name)
	}
	return known, err
}
