// Package gallery offers workflows to begin from: Millrace's own, and those that a
// tenant has saved. A clone is an ordinary save, and arrives with its triggers off.
package gallery

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"millrace/app/adapter/agent"

	"github.com/google/uuid"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/db"
)

//go:embed templates/*.yaml
var files embed.FS

// Gallery lists templates, and clones them into a tenant's catalog.
type Gallery struct {
	pool    *pgxpool.Pool
	catalog *catalog.Catalog
	agents  agent.Standalone
	// allowCommands is whether this server runs commands, which some templates need.
	allowCommands bool
}

// New returns the gallery of a database's tenants.
func New(pool *pgxpool.Pool, resources *catalog.Catalog, agents agent.Standalone, allowCommands bool) *Gallery {
	return &Gallery{pool: pool, catalog: resources, agents: agents, allowCommands: allowCommands}
}

// Template is a workflow, and the resources that come with it. A credential among those is an outline, with no secret.
type Template struct {
	// ID is a built-in one's name, and otherwise a UUID. SavedBy is empty for a built-in one.
	ID, SavedBy string
	*resource.Resource
	Parts []*resource.Resource
}

// read keeps a template that has problems, so that it can be seen and deleted. Its clone is refused for them.
func read(data []byte) Template {
	resources, _ := format.Read([]format.File{{Data: data}}, field.Known{})
	return Template{ID: resources[0].Name, Resource: resources[0], Parts: resources[1:]}
}

var builtIn = sync.OnceValue(func() (all []Template) {
	entries, _ := files.ReadDir("templates") // They are in the binary.
	for _, entry := range entries {
		data, _ := files.ReadFile("templates/" + entry.Name())
		all = append(all, read(data))
	}
	return all
})

// List has the tenant's own first. Text, if given, is looked for in titles, descriptions and tags.
func (g *Gallery) List(ctx context.Context, tenant access.Tenant, text string) ([]Template, error) {
	own, err := g.own(ctx, tenant, nil)
	return slices.DeleteFunc(append(own, builtIn()...), func(t Template) bool {
		return !strings.Contains(strings.ToLower(fmt.Sprintln(t.Name, t.Title, t.Description, t.Tags)), strings.ToLower(strings.TrimSpace(text)))
	}), err
}

func (g *Gallery) own(ctx context.Context, tenant access.Tenant, id *uuid.UUID) ([]Template, error) {
	rows, err := db.New(g.pool).ListTemplates(ctx, db.ListTemplatesParams{TenantID: tenant.ID, ID: id})
	all := make([]Template, len(rows))
	for i, row := range rows {
		all[i] = read([]byte(row.Document))
		all[i].ID, all[i].SavedBy = row.ID.String(), row.SavedBy
	}
	return all, err
}

var errNoTemplate = problem.New(problem.NotFound, "There is no such template. Look for it in the gallery.")

// Get finds a template by its id.
func (g *Gallery) Get(ctx context.Context, tenant access.Tenant, id string) (_ Template, err error) {
	all := builtIn()
	if own, notOwn := uuid.Parse(id); notOwn == nil {
		all, err = g.own(ctx, tenant, &own)
	}
	if i := slices.IndexFunc(all, func(t Template) bool { return t.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Template{}, cmp.Or(err, error(errNoTemplate))
}

// Save makes a template of a workflow's latest version, in place of any that was made of it before.
func (g *Gallery) Save(ctx context.Context, caller access.Caller, w catalog.Workflow) (id uuid.UUID, err error) {
	r, err := g.catalog.Latest(ctx, w.Tenant, w.Entry)
	if err != nil {
		return id, err
	}
	r.Alias = ""
	err = pgx.BeginFunc(ctx, g.pool, func(tx pgx.Tx) (err error) {
		id, err = db.New(tx).SaveTemplate(ctx, db.SaveTemplateParams{ID: db.NewID(), TenantID: w.Tenant.ID, Name: w.Name, Document: string(value.Encode(format.Document(r))), SavedBy: caller.Name})
		return cmp.Or(err, audit.Record(ctx, db.New(tx), audit.NewEntry(caller, "template.save", w.Name, "From version %d", w.Latest.Version)))
	})
	return id, err
}

// Delete removes one of the tenant's own. Its clones stay.
func (g *Gallery) Delete(ctx context.Context, caller access.Caller, id string) error {
	t, err := g.Get(ctx, caller.Tenant, id)
	if err != nil || t.SavedBy == "" {
		return cmp.Or(err, error(problem.New(problem.Conflict, "A built-in template can't be deleted.")))
	}
	return pgx.BeginFunc(ctx, g.pool, func(tx pgx.Tx) error {
		return cmp.Or(db.New(tx).DeleteTemplate(ctx, db.DeleteTemplateParams{TenantID: caller.Tenant.ID, ID: uuid.MustParse(id)}),
			audit.Record(ctx, db.New(tx), audit.NewEntry(caller, "template.delete", t.Name, "")))
	})
}
