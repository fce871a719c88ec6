package draft

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// Check makes every check that a save does, and returns the resource that would be saved. secret, if set, is that of
// a credential, which a draft doesn't hold. The problems' paths start at the document.
func (s State) Check(known field.Known, secret string) (*resource.Resource, *problem.List) {
	document := s.Object()
	if auth := document.Object("spec").Object("auth"); auth != nil && secret != "" {
		auth.Set("secret", secret)
	}
	r, problems := s.checkDocument(document, known)
	if s.Unread { // The document is an earlier one, whose problems the source may not have.
		problems = &problem.List{}
	}
	// Reading a file can find what its document no longer shows, such as a key that is there twice.
	if s.Unread || s.Source != "" && !problems.Failed() {
		for _, p := range sourceErrors(s.Source) {
			p.Path = nil
			problems.Add(p)
		}
	}
	if s.Unread && !problems.Failed() {
		problems.Errorf(nil, "the source can't be drawn; give each step a type and an id of its own")
	}
	return r, problems
}

func (s State) checkDocument(document *value.Object, known field.Known) (*resource.Resource, *problem.List) {
	problems := &problem.List{}
	r, spec := resource.Envelope(document, problems)
	s.checkName(r, known.Catalog, problems)

	var inSpec problem.List
	r.SetSpec(spec, field.Checker{List: &inSpec, Known: known})
	for _, p := range inSpec.All() {
		p.Path = problem.Path{"spec"}.Key(p.Path...)
		problems.Add(p)
	}
	for _, refusal := range s.Refused {
		problems.Add(refusal.Problem(document))
	}
	return r, problems
}

// checkName reports a saved resource whose name has changed, and a new one whose name is taken.
func (s State) checkName(r *resource.Resource, catalog field.Catalog, problems *problem.List) {
	at := problem.Path{"metadata", "name"}
	if base := decodeObject(s.Base.Metadata); base != nil && r.Name != base.Text("name") {
		const message = "can't be changed from %q, since others call it by that name; duplicate it instead"
		problems.Errorf(at, message, base.Text("name"))
	}
	taken := slices.Concat(catalog[r.Kind], catalog[r.Kind+field.OtherNames])
	if s.Base.Version == 0 && slices.Contains(taken, r.Name) {
		problems.Errorf(at, "is taken; choose another")
	}
}
