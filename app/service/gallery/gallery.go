// Package gallery offers workflows to begin from: Millrace's own, and those that a
// tenant has saved. A clone is an ordinary save, and arrives with its triggers off.
package gallery

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/adapter/agent"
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
var builtInFiles embed.FS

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

// Template is a workflow, with the resources that come with it.
type Template struct {
	// ID is the name of a built-in template, and a UUID for one that a tenant has saved.
	ID string
	// SavedBy is empty for a built-in template.
	SavedBy string
	*resource.Resource
	// Parts holds the other resources. A credential among them is only an outline, with no secret.
	Parts []*resource.Resource
}

// readTemplate ignores the problems in a file, so that a template which has some can still be seen and deleted.
// They are reported when it is cloned.
func readTemplate(data []byte) Template {
	resources, _ := format.Read([]format.File{{Data: data}}, field.Known{})
	return Template{ID: resources[0].Name, Resource: resources[0], Parts: resources[1:]}
}

// builtInTemplates reads the files in the binary, which can't fail.
var builtInTemplates = sync.OnceValue(func() []Template {
	var all []Template
	entries, _ := builtInFiles.ReadDir("templates")
	for _, entry := range entries {
		data, _ := builtInFiles.ReadFile("templates/" + entry.Name())
		all = append(all, readTemplate(data))
	}
	return all
})

// matches reports whether a text occurs in the template's name, title, description or tags, in any case.
func (t Template) matches(text string) bool {
	words := fmt.Sprintln(t.Name, t.Title, t.Description, t.Tags)
	return strings.Contains(strings.ToLower(words), strings.ToLower(strings.TrimSpace(text)))
}

// List returns the templates that match a text, with the tenant's own first. An empty text matches all.
func (g *Gallery) List(ctx context.Context, tenant access.Tenant, text string) ([]Template, error) {
	saved, err := g.savedTemplates(ctx, tenant, nil)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(saved, builtInTemplates())
	return slices.DeleteFunc(all, func(t Template) bool { return !t.matches(text) }), nil
}

// savedTemplates reads a tenant's own templates: all of them, or the one with the given id.
func (g *Gallery) savedTemplates(ctx context.Context, tenant access.Tenant, id *uuid.UUID) ([]Template, error) {
	rows, err := db.New(g.pool).ListTemplates(ctx, db.ListTemplatesParams{TenantID: tenant.ID, ID: id})
	if err != nil {
		return nil, fmt.Errorf("list templates: %w", err)
	}
	all := make([]Template, len(rows))
	for i, row := range rows {
		all[i] = readTemplate([]byte(row.Document))
		all[i].ID = row.ID.String()
		all[i].SavedBy = row.SavedBy
	}
	return all, nil
}

// Get finds a template by its id.
func (g *Gallery) Get(ctx context.Context, tenant access.Tenant, id string) (Template, error) {
	savedID, err := uuid.Parse(id)
	if err != nil {
		return findTemplate(builtInTemplates(), id)
	}
	saved, err := g.savedTemplates(ctx, tenant, &savedID)
	if err != nil {
		return Template{}, err
	}
	return findTemplate(saved, id)
}

func findTemplate(templates []Template, id string) (Template, error) {
	for _, t := range templates {
		if t.ID == id {
			return t, nil
		}
	}
	return Template{}, problem.New(problem.NotFound, "There is no such template. Look for it in the gallery.")
}

// Save makes a template of a workflow's latest version, in place of any that was made of it before.
func (g *Gallery) Save(ctx context.Context, caller access.Caller, w catalog.Workflow) (uuid.UUID, error) {
	r, err := g.catalog.Latest(ctx, w.Tenant, w.Entry)
	if err != nil {
		return uuid.Nil, err
	}
	r.Alias = ""
	params := db.SaveTemplateParams{
		ID:       db.NewID(),
		TenantID: w.Tenant.ID,
		Name:     w.Name,
		Document: string(value.Encode(format.Document(r))),
		SavedBy:  caller.Name,
	}
	var id uuid.UUID
	err = pgx.BeginFunc(ctx, g.pool, func(tx pgx.Tx) (err error) {
		queries := db.New(tx)
		id, err = queries.SaveTemplate(ctx, params)
		if err != nil {
			return fmt.Errorf("save the template: %w", err)
		}
		entry := audit.NewEntry(caller, "template.save", w.Name, "From version %d", w.Latest.Version)
		return audit.Record(ctx, queries, entry)
	})
	if err != nil {
		return uuid.Nil, err
	}
	return id, nil
}

// Delete removes one of the tenant's own templates. Its clones stay.
func (g *Gallery) Delete(ctx context.Context, caller access.Caller, id string) error {
	t, err := g.Get(ctx, caller.Tenant, id)
	if err != nil {
		return err
	}
	if t.SavedBy == "" {
		return problem.New(problem.Conflict, "A built-in template can't be deleted.")
	}
	return pgx.BeginFunc(ctx, g.pool, func(tx pgx.Tx) error {
		queries := db.New(tx)
		params := db.DeleteTemplateParams{TenantID: caller.Tenant.ID, ID: uuid.MustParse(id)}
		if err := queries.DeleteTemplate(ctx, params); err != nil {
			return fmt.Errorf("delete the template: %w", err)
		}
		return audit.Record(ctx, queries, audit.NewEntry(caller, "template.delete", t.Name, ""))
	})
}
