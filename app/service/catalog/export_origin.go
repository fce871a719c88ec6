package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
)

// aimAtOrigins makes each file that came from a workflow change that workflow. A goagents or tasks file has no
// name, and its title alone may lead to another workflow, or to none.
func (c *Catalog) aimAtOrigins(ctx context.Context, tenant access.Tenant, files []format.File) ([]format.File, error) {
	files = slices.Clone(files)
	for i, file := range files {
		if file.ResourceName != "" {
			continue
		}
		identity, identified := format.Identify(file)
		if !identified {
			continue
		}
		origin, err := c.originOf(ctx, tenant, identity)
		if err != nil {
			return nil, err
		}
		files[i].ResourceName, files[i].Tags = origin.Name, origin.Tags
	}
	return files, nil
}

// originOf is the zero Entry for a file that is to go by its own name.
func (c *Catalog) originOf(ctx context.Context, tenant access.Tenant, file format.Identity) (Entry, error) {
	found := map[string]Entry{}
	for _, ref := range []string{file.ID, file.Stem, file.Name, file.DigestName} {
		if _, asked := found[ref]; asked || ref == "" {
			continue
		}
		entry, exists, err := find(ctx, c.queries, tenant, resource.KindWorkflow, ref)
		if err != nil {
			return Entry{}, fmt.Errorf("look for the workflow that a file came from: %w", err)
		}
		if exists {
			found[ref] = entry
		}
	}
	hasTitle := func(e Entry) bool { return file.Title != "" && cmp.Or(e.Title, e.Name) == file.Title }
	byID, hasID := found[file.ID]
	hasID = hasID && (byID.ID.String() == file.ID || byID.Alias == file.ID)
	_, nameTaken := found[file.Name]
	// An alias may have been copied from file to file, so something else has to point to its workflow too.
	switch {
	case hasID && (byID.ID.String() == file.ID || hasTitle(byID) || byID.Name == file.Name || byID.Name == file.Stem):
		return byID, nil
	case found[file.Stem].Name == file.Stem && hasTitle(found[file.Stem]):
		return found[file.Stem], nil
	case !nameTaken && file.DigestName != "" && found[file.DigestName].Name == file.DigestName:
		return found[file.DigestName], nil
	case hasID && !hasTitle(found[file.Name]):
		return Entry{}, problem.New(problem.Conflict, "Nothing was saved. The file has the id of the workflow %[1]s, but another "+
			"title. To change that workflow, name the file %[1]s.json, or add ?name=%[1]s to the request. To make another, "+
			"use Import as new, or give the file an id of its own.", byID.Name)
	default:
		return Entry{}, nil
	}
}
