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

// Need is something that a template's runs use, and that it doesn't bring along.
type Need struct {
	// Kind is that of a resource, a secret's or Commands. Name is empty for the default Model.
	Kind, Name string
	Met        bool
	// About and Asks are for a credential: what it is for, and what is needed to make it, with a suggestion for each.
	About string
	Asks  *value.Object

	outline *value.Object
}

// Commands is the kind of need that only the operator can meet.
const Commands = "Commands"

// Needs lists a template's, and whether the tenant meets them.
func (g *Gallery) Needs(ctx context.Context, tenant access.Tenant, t Template) ([]Need, error) {
	known, err := g.catalog.Names(ctx, tenant)
	needs := t.Needs()
	for i, n := range needs {
		switch {
		case n.Kind == Commands:
			needs[i].Met = g.allowCommands
		case n.Name == "":
			_, refusal := g.agents.Model(ctx, tenant, "")
			needs[i].Met = refusal == nil
		default:
			needs[i].Met = slices.Contains(known[n.Kind], n.Name) || slices.Contains(known[n.Kind+field.OtherNames], n.Name)
		}
	}
	return needs, err
}

// Needs lists them with none met.
func (t Template) Needs() (needs []Need) {
	add := func(kind, name string) {
		brought := t.part(kind, name) != nil && kind != resource.KindCredential || kind == t.Kind && name == t.Name
		if !brought && kind != workflow.ToolKind && !slices.ContainsFunc(needs, func(n Need) bool { return n.Kind == kind && n.Name == name }) {
			needs = append(needs, t.need(kind, name))
		}
	}
	for _, r := range append([]*resource.Resource{t.Resource}, t.Parts...) {
		resource.KindOf(r.Kind).EachReference(r.Spec, add)
	}
	for _, s := range t.Workflow.Steps {
		if s.Type.UsesModel && !s.Block.Has("provider") && !s.Block.Has("model") {
			add(resource.KindModel, "")
		} else if s.Type.RunsCommands {
			add(Commands, "")
		}
		for _, name := range s.Reads.Secrets {
			add(workflow.SecretKind, name)
		}
	}
	return needs
}

func (t Template) part(kind, name string) *resource.Resource {
	if i := slices.IndexFunc(t.Parts, func(r *resource.Resource) bool { return r.Kind == kind && r.Name == name }); i >= 0 {
		return t.Parts[i]
	}
	return nil
}

func (t Template) need(kind, name string) Need {
	n := Need{Kind: kind, Name: name}
	if kind == resource.KindCredential {
		outline := cmp.Or(t.part(kind, name), &resource.Resource{Spec: value.NewObject("baseUrl", "", "auth", value.NewObject("type", "bearer"))})
		n.About, n.outline, n.Asks = outline.Description, outline.Spec, value.NewObject("baseUrl", outline.Spec.Get("baseUrl"))
		for key, v := range outline.Spec.Object("auth").Without("type", "header", "prefix", "scopes").All() {
			n.Asks.Set(key, v)
		}
		n.Asks.Set("secret", "")
	}
	return n
}

// Order is what a clone is made with. All of it may be left out.
type Order struct {
	Name string
	// Variables has new values, as they are typed. Credentials has, by name, the answers to a Need's Asks.
	Variables   map[string]string
	Credentials map[string]map[string]string
}

// Clone saves a template's workflow as a new one, with its evaluation, the other parts that the
// tenant has none by that name of, and each missing credential that the order has a secret for.
func (g *Gallery) Clone(ctx context.Context, caller access.Caller, t Template, order Order) (catalog.Saved, error) {
	known, err := g.catalog.Names(ctx, caller.Tenant)
	name := cmp.Or(strings.TrimSpace(order.Name), catalog.FreeName(known, t.Kind, t.Name))
	spec, refusal := withVariables(t.Spec, order.Variables)
	if err = cmp.Or(err, refusal); err != nil {
		return catalog.Saved{}, err
	}
	documents := []any{document(t.Resource, name, spec)}
	for _, part := range t.Parts {
		if spec := part.Spec.Without(); part.Kind == resource.KindEvaluation {
			spec.Set("workflow", name)
			documents = append(documents, document(part, catalog.FreeName(known, part.Kind, evaluation.DefaultName(resource.NameFrom(name))), spec))
		} else if part.Kind != resource.KindCredential && !slices.Contains(known[part.Kind], part.Name) {
			documents = append(documents, format.Document(part))
		}
	}
	for _, n := range t.Needs() {
		answers := order.Credentials[n.Name]
		switch {
		case n.Kind != resource.KindCredential:
		case answers["secret"] != "":
			documents = append(documents, document(&resource.Resource{Kind: n.Kind, Description: n.About}, n.Name, n.credential(answers)))
		case n.isAnswered(answers) && !slices.Contains(known[n.Kind], n.Name):
			return catalog.Saved{}, problem.New(problem.Invalid, "Nothing was saved, because the credential %q has been filled in without its secret. "+
				"Give the secret, or empty its other fields to add it later.", n.Name)
		}
	}
	return g.catalog.Create(ctx, caller, documents)
}

func document(r *resource.Resource, name string, spec *value.Object) *value.Object {
	renamed := *r
	renamed.Name, renamed.Spec = name, spec
	return format.Document(&renamed)
}

func withVariables(spec *value.Object, typed map[string]string) (*value.Object, error) {
	var problems problem.List
	spec, variables := spec.Without(), spec.Object("variables").Without()
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		old, declared := variables.Lookup(name)
		in := workflow.InputLike(name, old)
		v, err := in.Convert(in.FromTyped(typed[name]))
		if variables.Set(name, v); !declared {
			problems.Errorf(problem.Path{"variables", name}, "is none of the template's variables")
		} else if spec.Set("variables", variables); err != nil {
			problems.Errorf(problem.Path{"variables", name}, "%v", err)
		}
	}
	return spec, problems.Err("Nothing was saved. Correct these problems and try again.")
}

// isAnswered reports whether anything was given in place of a suggestion.
func (n Need) isAnswered(answers map[string]string) bool {
	return slices.ContainsFunc(n.Asks.Keys(), func(key string) bool { return answers[key] != "" && answers[key] != n.Asks.Text(key) })
}

// KeepSecret encrypts a secret that was typed for a refused clone, so that the form can carry it without showing it.
func (g *Gallery) KeepSecret(caller access.Caller, credential, plain string) string {
	return hex.EncodeToString(g.catalog.Key().Seal(plain, keptSecretOwner(caller, credential)))
}

// KeptSecret opens what KeepSecret has given the same person for the same credential.
func (g *Gallery) KeptSecret(caller access.Caller, credential, kept string) (string, error) {
	sealed, hexErr := hex.DecodeString(kept)
	plain, err := g.catalog.Key().Open(sealed, keptSecretOwner(caller, credential))
	if hexErr != nil || err != nil {
		return "", problem.New(problem.Invalid, "Nothing was saved, because the secret of %q could not be kept. Type it again.", credential)
	}
	return plain, nil
}

func keptSecretOwner(caller access.Caller, credential string) []byte {
	return fmt.Appendf(nil, "clone %d %s %s", caller.Tenant.ID, credential, caller.Name)
}

func (n Need) credential(answers map[string]string) *value.Object {
	spec, auth := n.outline.Without(), n.outline.Object("auth").Without()
	for key, suggested := range n.Asks.All() {
		if answer := cmp.Or(answers[key], value.Text(suggested)); key == "baseUrl" {
			spec.Set(key, strings.TrimSpace(answer))
		} else {
			auth.Set(key, answer)
		}
	}
	spec.Set("auth", auth)
	return spec
}
