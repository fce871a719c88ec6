package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"millrace/app/access"
	"millrace/app/field"
	"millrace/app/format"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/value"
	"millrace/db"
)

const refused = "Nothing was saved. Correct these problems and try again."

// Saved is the answer to a save.
type Saved struct {
	Entries  []Entry
	Warnings []problem.Problem
}

// Apply creates or updates every resource in the files, or none.
func (c *Catalog) Apply(ctx context.Context, caller access.Caller, files []format.File) (Saved, error) {
	resources, warnings, err := c.read(ctx, caller, files)
	if err != nil {
		return Saved{}, err
	}
	entries, err := c.Save(ctx, caller, resources)
	return Saved{entries, warnings}, err
}

// Save is Apply for resources that have been read already.
func (c *Catalog) Save(ctx context.Context, caller access.Caller, resources []*resource.Resource) ([]Entry, error) {
	return c.saveAll(ctx, caller, resources, saver.saveOver)
}

// Import saves a file's one workflow as a new one, not enabled. It takes the
// given name or else its own, with a number after it if that is taken.
func (c *Catalog) Import(ctx context.Context, caller access.Caller, files []format.File) (Saved, error) {
	if len(files) != 1 {
		return Saved{}, problem.New(problem.Invalid, "An import takes one file. Choose one, or upload several to save them under their own names.")
	}
	file, name := files[0], files[0].ResourceName
	file.FallbackName = "imported"
	resources, warnings, err := c.read(ctx, caller, []format.File{file})
	switch {
	case err != nil:
		return Saved{}, err
	case len(resources) != 1 || resources[0].Kind != resource.KindWorkflow:
		return Saved{}, problem.New(problem.Invalid, "An import takes exactly one workflow. For other or several resources, use Upload or apply.")
	case name != "" && !resource.NamePattern.MatchString(name):
		return Saved{}, problem.New(problem.Invalid, "%q is not allowed as a name; use %s.", name, resource.NamePattern.Rule)
	}
	resources[0].Name = cmp.Or(name, resources[0].Name)
	entries, err := c.saveAll(ctx, caller, resources, saver.saveBeside)
	return Saved{entries, warnings}, err
}

func (c *Catalog) read(ctx context.Context, caller access.Caller, files []format.File) ([]*resource.Resource, []problem.Problem, error) {
	known, err := names(ctx, c.queries, caller.Tenant)
	if err != nil {
		return nil, nil, err
	}
	resources, problems := format.Read(files, field.Known{Catalog: known, Env: c.env})
	if err := problems.Err(refused); err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(resources, func(r *resource.Resource) bool { return r.Kind == resource.KindCredential }) {
		err = caller.Require(access.Administer)
	}
	return resources, problems.All(), err
}

func (c *Catalog) saveAll(ctx context.Context, caller access.Caller, resources []*resource.Resource,
	save func(saver, context.Context, *resource.Resource) (Entry, error),
) ([]Entry, error) {
	entries := make([]Entry, len(resources))
	return entries, c.inTurn(ctx, caller, func(s saver) (err error) {
		for i := 0; i < len(resources) && err == nil; i++ {
			entries[i], err = save(s, ctx, resources[i])
		}
		return err
	})
}

func (c *Catalog) inTransaction(ctx context.Context, caller access.Caller, do func(saver) error) error {
	return pgx.BeginFunc(ctx, c.pool, func(tx pgx.Tx) error { return do(saver{Catalog: c, tx: tx, queries: db.New(tx), caller: caller}) })
}

// inTurn is a transaction that sees the tenant's catalog as the last change left it.
func (c *Catalog) inTurn(ctx context.Context, caller access.Caller, do func(saver) error) error {
	return c.inTransaction(ctx, caller, func(s saver) error {
		if err := s.queries.LockTenant(ctx, caller.Tenant.ID); err != nil {
			return err
		}
		return do(s)
	})
}

// saver is a save in progress.
type saver struct {
	*Catalog
	tx      pgx.Tx
	queries *db.Queries
	caller  access.Caller
}

func (s saver) saveOver(ctx context.Context, r *resource.Resource) (Entry, error) {
	old, found, err := find(ctx, s.queries, s.caller.Tenant, r.Kind, r.Name)
	if err != nil {
		return old, err
	}
	if found && old.Name != r.Name && old.Alias != r.Alias {
		return old, problem.New(problem.Conflict, "Nothing was saved. Others call the workflow %q by the id %q; choose another name.", old.Name, r.Name)
	}
	if !found || old.Name != r.Name {
		old = Entry{ID: db.NewID(), Enabled: true}
	}
	return s.save(ctx, r, old)
}

func (s saver) saveBeside(ctx context.Context, r *resource.Resource) (Entry, error) {
	known, err := names(ctx, s.queries, s.caller.Tenant)
	if err != nil {
		return Entry{}, err
	}
	taken := slices.Concat(known[r.Kind], known[r.Kind+field.OtherNames])
	for n, stem := 2, r.Name[:min(len(r.Name), 56)]; slices.Contains(taken, r.Name); n++ {
		r.Name = fmt.Sprintf("%s-%d", stem, n)
	}
	return s.save(ctx, r, Entry{ID: db.NewID()})
}

// save writes r over e, with a new version if its spec's hash differs.
func (s saver) save(ctx context.Context, r *resource.Resource, e Entry) (_ Entry, err error) {
	tenant, spec := s.caller.Tenant, value.Encode(r.Spec)
	if r.Kind == resource.KindCredential {
		if e.sealed, err = s.credentialSecret(ctx, r, e); err != nil {
			return e, err
		}
	}
	if e.Alias, err = s.alias(ctx, r, e); err != nil {
		return e, err
	}
	hash := hashOf(spec)
	changed := hash != e.Hash
	e.Archived = false
	if e.Kind, e.Name, e.Title, e.Description, e.Tags, e.Hash = r.Kind, r.Name, r.Title, r.Description, r.Tags, hash; changed {
		e.Version++
	}
	err = s.queries.SaveResource(ctx, db.SaveResourceParams{
		ID: e.ID, OrganizationID: tenant.OrganizationID, TenantID: tenant.ID, Kind: e.Kind, Name: e.Name, Alias: e.Alias, Title: e.Title,
		Description: e.Description, Tags: e.Tags, Version: e.Version, Enabled: e.Enabled, Secret: e.sealed, SetSecret: r.Kind == resource.KindCredential,
	})
	if err == nil && changed {
		e.VersionID, err = s.queries.InsertVersion(ctx, db.InsertVersionParams{
			OrganizationID: tenant.OrganizationID, TenantID: tenant.ID, ResourceID: &e.ID, Kind: e.Kind, Name: e.Name,
			Number: e.Version, Hash: hash, Spec: string(spec), CreatedBy: s.caller.Name,
		})
	}
	if err == nil && changed && e.Kind == resource.KindWorkflow {
		err = s.changed(ctx, Workflow{Entry: e, Tenant: tenant, Definition: r.Workflow})
	}
	return e, err
}

func (s saver) changed(ctx context.Context, w Workflow) error {
	if s.OnChange == nil {
		return nil
	}
	return s.OnChange(ctx, s.tx, w)
}

func hashOf(spec value.JSON) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(spec))) }

// alias keeps the old one unless the file has another that no workflow goes by.
func (s saver) alias(ctx context.Context, r *resource.Resource, old Entry) (string, error) {
	if r.Alias != "" {
		if _, taken, err := find(ctx, s.queries, s.caller.Tenant, r.Kind, r.Alias); err != nil || !taken {
			return r.Alias, err
		}
	}
	return old.Alias, nil
}

// credentialSecret keeps the stored secret when none is given, but never lets it follow a new address.
func (s saver) credentialSecret(ctx context.Context, r *resource.Resource, old Entry) ([]byte, error) {
	switch {
	case !resource.NeedsSecret(r.Spec):
		return nil, nil
	case r.Secret != "":
		return s.key.Seal(r.Secret, old.ID[:]), nil
	}
	missing := r.Origin
	missing.Path, missing.Message = missing.Path.Key("auth", "secret"), "is required. Give the token, key or password."
	if old.HasSecret() {
		previous, err := s.versions.load(ctx, s.queries, s.caller.Tenant.ID, old.VersionID)
		if err != nil || previous.Spec.Text("baseUrl") == r.Spec.Text("baseUrl") {
			return old.sealed, err
		}
		missing.Message = "must be given again, because baseUrl changes"
	}
	return nil, &problem.Error{Code: problem.Invalid, Message: refused, Problems: []problem.Problem{missing}}
}
