package gallery

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/evaluation"
)

// CloneOptions holds the choices that a clone is made with. All of them may be left out.
type CloneOptions struct {
	Name string
	// Variables has new values for the workflow's variables, as a person types them.
	Variables map[string]string
	// Credentials maps the name of a credential to the answers to its Need's Asks.
	Credentials map[string]map[string]string
}

// Clone saves a template's workflow as a new one. It also saves the template's evaluation, the other parts whose
// names the tenant doesn't have yet, and each credential that was given a secret.
func (g *Gallery) Clone(ctx context.Context, caller access.Caller, t Template, options CloneOptions) (catalog.Saved, error) {
	known, err := g.catalog.Names(ctx, caller.Tenant)
	if err != nil {
		return catalog.Saved{}, err
	}
	spec, err := withVariables(t.Spec, options.Variables)
	if err != nil {
		return catalog.Saved{}, err
	}
	credentials, err := t.credentialDocuments(known, options.Credentials)
	if err != nil {
		return catalog.Saved{}, err
	}
	name := cmp.Or(strings.TrimSpace(options.Name), catalog.FreeName(known, t.Kind, t.Name))
	documents := slices.Concat([]any{document(t.Resource, name, spec)}, t.partDocuments(known, name), credentials)
	return g.catalog.Create(ctx, caller, documents)
}

// partDocuments returns the parts to save with a clone of the given name, other than the credentials.
func (t Template) partDocuments(known field.Catalog, cloneName string) []any {
	var documents []any
	for _, part := range t.Parts {
		switch {
		case part.Kind == resource.KindEvaluation:
			spec := part.Spec.Without()
			spec.Set("workflow", cloneName)
			name := catalog.FreeName(known, part.Kind, evaluation.DefaultName(resource.NameFrom(cloneName)))
			documents = append(documents, document(part, name, spec))
		case part.Kind != resource.KindCredential && !slices.Contains(known[part.Kind], part.Name):
			documents = append(documents, format.Document(part))
		}
	}
	return documents
}

// credentialDocuments returns the credentials that were given a secret. It refuses one that was half filled in,
// since what was typed would be lost.
func (t Template) credentialDocuments(known field.Catalog, answersByName map[string]map[string]string) ([]any, error) {
	var documents []any
	for _, n := range t.Needs() {
		if n.Kind != resource.KindCredential {
			continue
		}
		answers := answersByName[n.Name]
		switch {
		case answers["secret"] != "":
			credential := &resource.Resource{Kind: n.Kind, Description: n.About}
			documents = append(documents, document(credential, n.Name, n.credentialSpec(answers)))
		case n.isAnswered(answers) && !slices.Contains(known[n.Kind], n.Name):
			return nil, problem.New(problem.Invalid,
				"Nothing was saved, because the credential %q has been filled in without its secret. "+
					"Give the secret, or empty its other fields to add it later.", n.Name)
		}
	}
	return documents, nil
}

// document returns the document of a resource, with another name and spec.
func document(r *resource.Resource, name string, spec *value.Object) *value.Object {
	changed := *r
	changed.Name = name
	changed.Spec = spec
	return format.Document(&changed)
}

// withVariables returns a copy of a spec with new values for its variables, each converted to the type of the old one.
func withVariables(spec *value.Object, typed map[string]string) (*value.Object, error) {
	var problems problem.List
	spec = spec.Without()
	variables := spec.Object("variables").Without()
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		at := problem.Path{"variables", name}
		old, declared := variables.Lookup(name)
		if !declared {
			problems.Errorf(at, "is none of the template's variables")
			continue
		}
		input := workflow.InputLike(name, old)
		v, err := input.Convert(input.FromTyped(typed[name]))
		if err != nil {
			problems.Errorf(at, "%v", err)
			continue
		}
		variables.Set(name, v)
		spec.Set("variables", variables)
	}
	if err := problems.Err("Nothing was saved. Correct these problems and try again."); err != nil {
		return nil, err
	}
	return spec, nil
}

// SealSecret encrypts a secret that was typed for a refused clone, so that the form can carry it without showing it.
func (g *Gallery) SealSecret(caller access.Caller, credential, plain string) string {
	return hex.EncodeToString(g.catalog.Key().Seal(plain, secretOwner(caller, credential)))
}

// OpenSecret decrypts what SealSecret has returned for the same person and the same credential.
func (g *Gallery) OpenSecret(caller access.Caller, credential, kept string) (string, error) {
	refusal := problem.New(problem.Invalid,
		"Nothing was saved, because the secret of %q could not be kept. Type it again.", credential)
	sealed, err := hex.DecodeString(kept)
	if err != nil {
		return "", refusal
	}
	plain, err := g.catalog.Key().Open(sealed, secretOwner(caller, credential))
	if err != nil {
		return "", refusal
	}
	return plain, nil
}

// secretOwner ties a sealed secret to one person and one credential.
func secretOwner(caller access.Caller, credential string) []byte {
	return fmt.Appendf(nil, "clone %d %s %s", caller.Tenant.ID, credential, caller.Name)
}
