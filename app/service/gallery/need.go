package gallery

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// KindCommands is the kind of a Need for running commands, which only the server's operator can allow.
const KindCommands = "Commands"

// Need is something that a template's runs use, and that the template doesn't bring along.
type Need struct {
	// Kind is a kind of resource, workflow.SecretKind or KindCommands.
	Kind string
	// Name is empty for the default Model, and for KindCommands.
	Name string
	// Met is set if the tenant has it.
	Met bool

	// About says what a credential is for.
	About string
	// Asks has the fields that it takes to make a credential, each with a suggested value. It is nil for other kinds.
	Asks *value.Object
	// outline is the spec of the credential, without the answers to Asks.
	outline *value.Object
}

// Needs lists a template's needs, and says which of them a tenant meets.
func (g *Gallery) Needs(ctx context.Context, tenant access.Tenant, t Template) ([]Need, error) {
	known, err := g.catalog.Names(ctx, tenant)
	if err != nil {
		return nil, err
	}
	needs := t.Needs()
	for i, n := range needs {
		switch {
		case n.Kind == KindCommands:
			needs[i].Met = g.allowCommands
		case n.Name == "":
			_, refusal := g.agents.Model(ctx, tenant, "")
			needs[i].Met = refusal == nil
		default:
			needs[i].Met = slices.Contains(known[n.Kind], n.Name) || slices.Contains(known[n.Kind+field.OtherNames], n.Name)
		}
	}
	return needs, nil
}

// Needs lists the template's needs, with none of them met.
func (t Template) Needs() []Need {
	var needs []Need
	add := func(kind, name string) {
		isListed := slices.ContainsFunc(needs, func(n Need) bool { return n.Kind == kind && n.Name == name })
		if !isListed && kind != workflow.ToolKind && !t.brings(kind, name) {
			needs = append(needs, t.newNeed(kind, name))
		}
	}
	for _, r := range append([]*resource.Resource{t.Resource}, t.Parts...) {
		resource.KindOf(r.Kind).EachReference(r.Spec, add)
	}
	for _, s := range t.Workflow.Steps {
		if s.Type.UsesModel && !s.Block.Has("provider") && !s.Block.Has("model") {
			add(resource.KindModel, "")
		}
		if s.Type.RunsCommands {
			add(KindCommands, "")
		}
		for _, name := range s.Reads.Secrets {
			add(workflow.SecretKind, name)
		}
	}
	return needs
}

// brings reports whether the template holds all of a resource. It never holds all of a credential.
func (t Template) brings(kind, name string) bool {
	if kind == t.Kind && name == t.Name {
		return true
	}
	return kind != resource.KindCredential && t.part(kind, name) != nil
}

// part returns one of the template's Parts, or nil.
func (t Template) part(kind, name string) *resource.Resource {
	for _, r := range t.Parts {
		if r.Kind == kind && r.Name == name {
			return r
		}
	}
	return nil
}

func (t Template) newNeed(kind, name string) Need {
	n := Need{Kind: kind, Name: name}
	if kind != resource.KindCredential {
		return n
	}
	n.outline = value.NewObject("baseUrl", "", "auth", value.NewObject("type", "bearer"))
	if part := t.part(kind, name); part != nil {
		n.About = part.Description
		n.outline = part.Spec
	}
	n.Asks = value.NewObject("baseUrl", n.outline.Get("baseUrl"))
	for key, v := range n.outline.Object("auth").Without("type", "header", "prefix", "scopes").All() {
		n.Asks.Set(key, v)
	}
	n.Asks.Set("secret", "")
	return n
}

// isAnswered reports whether anything was given in place of a suggestion.
func (n Need) isAnswered(answers map[string]string) bool {
	return slices.ContainsFunc(n.Asks.Keys(), func(key string) bool {
		return answers[key] != "" && answers[key] != n.Asks.Text(key)
	})
}

// credentialSpec fills in the outline of a credential. Where there is no answer, it takes the suggestion.
func (n Need) credentialSpec(answers map[string]string) *value.Object {
	spec := n.outline.Without()
	auth := n.outline.Object("auth").Without()
	for key, suggested := range n.Asks.All() {
		answer := cmp.Or(answers[key], value.Text(suggested))
		if key == "baseUrl" {
			spec.Set(key, strings.TrimSpace(answer))
		} else {
			auth.Set(key, answer)
		}
	}
	spec.Set("auth", auth)
	return spec
}
