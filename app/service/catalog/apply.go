package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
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
	files, err := c.aimAtOrigins(ctx, caller.Tenant, files)
	if err != nil {
		return Saved{}, err
	}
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
	known, err := c.known(ctx, c.queries, caller.Tenant)
	if err != nil {
		return nil, nil, err
	}
	resources, problems := format.Read(files, known)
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

func (s saver) saveOver(ctx context.Context, r *resource.Resource) (Entry, error) {
	old, found, err := find(ctx, s.queries, s.caller.Tenant, r.Kind, r.Name)
	if err != nil {
		return old, err
	}
	reviewed, err := s.queries.RequiresReview(ctx, s.caller.Tenant.ID) // The new one would take over the alias before its review.
	if err != nil {
		return old, err
	} else if found && old.Name != r.Name && (old.Alias != r.Alias || reviewed) {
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
	r.Name = FreeName(known, r.Kind, r.Name)
	return s.save(ctx, r, Entry{ID: db.NewID()})
}

// FreeName puts a number after a name if it is taken.
func FreeName(known field.Catalog, kind, name string) string {
	taken := slices.Concat(known[kind], known[kind+field.OtherNames])
	for n, stem := 2, name[:min(len(name), 56)]; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// Create is Apply for resources that must all be new. A workflow among them is not enabled.
func (c *Catalog) Create(ctx context.Context, caller access.Caller, documents []any) (Saved, error) {
	resources, warnings, err := c.read(ctx, caller, []format.File{{Data: []byte(value.Encode(documents))}})
	if err != nil {
		return Saved{}, err
	}
	entries, err := c.saveAll(ctx, caller, resources, func(s saver, ctx context.Context, r *resource.Resource) (Entry, error) {
		if _, taken, err := find(ctx, s.queries, caller.Tenant, r.Kind, r.Name); err != nil || taken {
			return Entry{}, cmp.Or(err, error(problem.New(problem.Conflict, "Nothing was saved, because the %s name %q is taken. Choose another.", resource.Nouns[r.Kind], r.Name)))
		}
		return s.save(ctx, r, Entry{ID: db.NewID(), Enabled: r.Kind != resource.KindWorkflow})
	})
	return Saved{entries, warnings}, err
}

// Amend saves a change to a resource's latest version, so that no save of another's comes in between.
// For one that doesn't exist, change is given a document with an empty spec.
func (c *Catalog) Amend(ctx context.Context, caller access.Caller, kind, name string, change func(spec *value.Object) error) (Saved, error) {
	return c.amend(ctx, caller, kind, name, func(_ saver, _ Entry, r *resource.Resource) error {
		r.Spec = r.Spec.Without()
		return change(r.Spec)
	})
}

func (c *Catalog) amend(ctx context.Context, caller access.Caller, kind, name string,
	change func(s saver, current Entry, r *resource.Resource) error,
) (saved Saved, err error) {
	err = c.inTurn(ctx, caller, func(s saver) error {
		r := &resource.Resource{Kind: kind, Name: name}
		e, found, err := find(ctx, s.queries, caller.Tenant, kind, name)
		if found {
			r, err = c.latest(ctx, s.queries, caller.Tenant, e)
		}
		known, knownErr := c.known(ctx, s.queries, caller.Tenant)
		if err = cmp.Or(err, knownErr); err != nil {
			return err
		}
		if err := change(s, e, r); err != nil {
			return err
		}
		resources, problems := format.Read([]format.File{{Data: []byte(value.Encode(format.Document(r)))}}, known)
		if err := problems.Err(refused); err != nil {
			return err
		}
		e, err = s.saveOver(ctx, resources[0])
		saved = Saved{[]Entry{e}, problems.All()}
		return err
	})
	return saved, err
}
