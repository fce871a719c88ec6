package catalog

import (
	"cmp"
	"context"
	"slices"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
)

// nameAfterOrigins gives each file that was exported from a workflow the name of that workflow, so that applying it
// changes that workflow. A goagents or tasks file has no name, and its title alone may lead to another, or to none.
func (r reader) nameAfterOrigins(ctx context.Context, files []format.File) ([]format.File, error) {
	files = slices.Clone(files)
	for i, file := range files {
		if file.ResourceName != "" {
			continue
		}
		identity, ok := format.Identify(file)
		if !ok {
			continue
		}
		candidates, err := r.originCandidates(ctx, identity)
		if err != nil {
			return nil, err
		}
		origin, err := chooseOrigin(identity, candidates)
		if err != nil {
			return nil, err
		}
		files[i].ResourceName = origin.Name
		files[i].Tags = origin.Tags
	}
	return files, nil
}

// originCandidates maps each id and name of a file to the workflow that it leads to, if there is one.
func (r reader) originCandidates(ctx context.Context, file format.Identity) (map[string]Entry, error) {
	candidates := map[string]Entry{}
	for _, ref := range []string{file.ID, file.Stem, file.Name, file.DigestName} {
		if _, done := candidates[ref]; done || ref == "" {
			continue
		}
		entry, found, err := r.find(ctx, resource.KindWorkflow, ref)
		if err != nil {
			return nil, err
		}
		if found {
			candidates[ref] = entry
		}
	}
	return candidates, nil
}

// chooseOrigin returns the workflow that a file came from, or the zero Entry if the file should keep its own name.
func chooseOrigin(file format.Identity, candidates map[string]Entry) (Entry, error) {
	hasFileTitle := func(e Entry) bool { return file.Title != "" && cmp.Or(e.Title, e.Name) == file.Title }

	byID, found := candidates[file.ID]
	if found && byID.ID.String() == file.ID {
		return byID, nil
	}
	// An alias may have been copied from file to file, so something else has to point to its workflow too.
	hasAlias := found && byID.Alias == file.ID
	if hasAlias && (hasFileTitle(byID) || byID.Name == file.Name || byID.Name == file.Stem) {
		return byID, nil
	}
	if byStem := candidates[file.Stem]; byStem.Name == file.Stem && hasFileTitle(byStem) {
		return byStem, nil
	}
	byName, nameTaken := candidates[file.Name]
	if byDigest, found := candidates[file.DigestName]; found && !nameTaken && byDigest.Name == file.DigestName {
		return byDigest, nil
	}
	if hasAlias && !hasFileTitle(byName) {
		return Entry{}, problem.New(problem.Conflict, "Nothing was saved. The file has the id of the workflow %[1]s, "+
			"but another title. To change that workflow, name the file %[1]s.json, or add ?name=%[1]s to the request. "+
			"To make another, use Import as new, or give the file an id of its own.", byID.Name)
	}
	return Entry{}, nil
}
