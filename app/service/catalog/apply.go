package catalog

import (
	"context"

	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/db"
)

const nothingSaved = "Nothing was saved. Correct these problems and try again."

// Saved is the result of a save.
type Saved struct {
	Entries  []Entry
	Warnings []problem.Problem
}

// Apply creates or updates every resource in the files, or none.
func (c *Catalog) Apply(ctx context.Context, caller access.Caller, files []format.File) (Saved, error) {
	files, err := c.reader(caller.Tenant).nameAfterOrigins(ctx, files)
	if err != nil {
		return Saved{}, err
	}
	resources, warnings, err := c.readFiles(ctx, caller, files)
	if err != nil {
		return Saved{}, err
	}
	entries, err := c.Save(ctx, caller, resources)
	if err != nil {
		return Saved{}, err
	}
	return Saved{Entries: entries, Warnings: warnings}, nil
}

// Save is Apply for resources that have been read already.
func (c *Catalog) Save(ctx context.Context, caller access.Caller, resources []*resource.Resource) ([]Entry, error) {
	return c.saveAll(ctx, caller, resources, writer.createOrUpdate)
}

// Import saves a file's one workflow as a new one, which is not enabled. It takes the file's ResourceName or else
// its own name, with a number after it if that is taken.
func (c *Catalog) Import(ctx context.Context, caller access.Caller, files []format.File) (Saved, error) {
	if len(files) != 1 {
		return Saved{}, problem.New(problem.Invalid,
			"An import takes one file. Choose one, or upload several to save them under their own names.")
	}
	file := files[0]
	file.FallbackName = "imported"
	resources, warnings, err := c.readFiles(ctx, caller, []format.File{file})
	if err != nil {
		return Saved{}, err
	}
	if len(resources) != 1 || resources[0].Workflow == nil {
		return Saved{}, problem.New(problem.Invalid,
			"An import takes exactly one workflow. For other or several resources, use Upload or apply.")
	}
	if name := file.ResourceName; name != "" {
		if !resource.NamePattern.MatchString(name) {
			return Saved{}, problem.New(problem.Invalid, "%q is not allowed as a name; use %s.", name, resource.NamePattern.Rule)
		}
		resources[0].Name = name
	}
	entries, err := c.saveAll(ctx, caller, resources, writer.createUnderFreeName)
	if err != nil {
		return Saved{}, err
	}
	return Saved{Entries: entries, Warnings: warnings}, nil
}

// Create is Apply for documents whose resources must all be new. A workflow among them is not enabled.
func (c *Catalog) Create(ctx context.Context, caller access.Caller, documents []any) (Saved, error) {
	resources, warnings, err := c.readFiles(ctx, caller, asFiles(documents))
	if err != nil {
		return Saved{}, err
	}
	entries, err := c.saveAll(ctx, caller, resources, writer.create)
	if err != nil {
		return Saved{}, err
	}
	return Saved{Entries: entries, Warnings: warnings}, nil
}

// Amend lets change edit a copy of a resource's latest spec, and saves the result. No other save can come between
// the two. If the resource doesn't exist, change is given an empty spec.
func (c *Catalog) Amend(
	ctx context.Context, caller access.Caller, kind, name string, change func(spec *value.Object) error,
) (Saved, error) {
	return c.amend(ctx, caller, kind, name, func(_ writer, _ Entry, r *resource.Resource) error {
		r.Spec = r.Spec.Without()
		return change(r.Spec)
	})
}

func (c *Catalog) amend(
	ctx context.Context, caller access.Caller, kind, name string,
	change func(w writer, current Entry, r *resource.Resource) error,
) (Saved, error) {
	var saved Saved
	err := c.withTenantLock(ctx, caller, func(w writer) error {
		current, found, err := w.find(ctx, kind, name)
		if err != nil {
			return err
		}
		r := &resource.Resource{Kind: kind, Name: name}
		if found {
			r, err = w.latest(ctx, current)
			if err != nil {
				return err
			}
		}
		if err := change(w, current, r); err != nil {
			return err
		}
		resources, warnings, err := w.parseFiles(ctx, asFiles(format.Document(r)))
		if err != nil {
			return err
		}
		entry, err := w.createOrUpdate(ctx, resources[0])
		if err != nil {
			return err
		}
		saved = Saved{Entries: []Entry{entry}, Warnings: warnings}
		return nil
	})
	return saved, err
}

// asFiles encodes a document, or a list of them, so that it is checked like an upload.
func asFiles(document any) []format.File {
	return []format.File{{Data: []byte(value.Encode(document))}}
}

// readFiles returns the resources in the files and the warnings about them, if the caller may save all of them.
func (c *Catalog) readFiles(
	ctx context.Context, caller access.Caller, files []format.File,
) ([]*resource.Resource, []problem.Problem, error) {
	resources, warnings, err := c.reader(caller.Tenant).parseFiles(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	for _, r := range resources {
		if !resource.KindOf(r.Kind).AdminOnly {
			continue
		}
		if err := caller.Require(access.Administer); err != nil {
			return nil, nil, err
		}
	}
	return resources, warnings, nil
}

// parseFiles checks files against what the tenant has, and returns their resources and warnings.
func (r reader) parseFiles(ctx context.Context, files []format.File) ([]*resource.Resource, []problem.Problem, error) {
	known, err := r.known(ctx)
	if err != nil {
		return nil, nil, err
	}
	resources, problems := format.Read(files, known)
	if err := problems.Err(nothingSaved); err != nil {
		return nil, nil, err
	}
	return resources, problems.All(), nil
}

// saveFunc saves one resource. The three below differ in what they do if its name is taken.
type saveFunc func(writer, context.Context, *resource.Resource) (Entry, error)

// saveAll saves resources in one transaction.
func (c *Catalog) saveAll(
	ctx context.Context, caller access.Caller, resources []*resource.Resource, save saveFunc,
) ([]Entry, error) {
	entries := make([]Entry, 0, len(resources))
	err := c.withTenantLock(ctx, caller, func(w writer) error {
		for _, r := range resources {
			entry, err := save(w, ctx, r)
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

func (w writer) createOrUpdate(ctx context.Context, r *resource.Resource) (Entry, error) {
	old, found, err := w.find(ctx, r.Kind, r.Name)
	if err != nil {
		return Entry{}, err
	}
	if found && old.Name == r.Name {
		return w.save(ctx, r, old)
	}
	if found {
		if err := w.checkMayShadow(ctx, r, old); err != nil {
			return Entry{}, err
		}
	}
	return w.save(ctx, r, Entry{ID: db.NewID(), Enabled: true})
}

// checkMayShadow is for a new resource whose name is the id or the alias of another, so that it would take over the
// calls of that one. This is allowed only if both have the same alias, and never where it would bypass a review.
func (w writer) checkMayShadow(ctx context.Context, r *resource.Resource, other Entry) error {
	reviewRequired, err := w.requiresReview(ctx)
	if err != nil {
		return err
	}
	if other.Alias == r.Alias && !reviewRequired {
		return nil
	}
	return problem.New(problem.Conflict,
		"Nothing was saved. Others call the workflow %q by the id %q; choose another name.", other.Name, r.Name)
}

func (w writer) createUnderFreeName(ctx context.Context, r *resource.Resource) (Entry, error) {
	names, err := w.names(ctx)
	if err != nil {
		return Entry{}, err
	}
	r.Name = FreeName(names, r.Kind, r.Name)
	return w.save(ctx, r, Entry{ID: db.NewID()})
}

func (w writer) create(ctx context.Context, r *resource.Resource) (Entry, error) {
	_, taken, err := w.find(ctx, r.Kind, r.Name)
	if err != nil {
		return Entry{}, err
	}
	if taken {
		return Entry{}, problem.New(problem.Conflict,
			"Nothing was saved, because the %s name %q is taken. Choose another.", resource.KindOf(r.Kind).Noun, r.Name)
	}
	return w.save(ctx, r, Entry{ID: db.NewID(), Enabled: r.Workflow == nil})
}
