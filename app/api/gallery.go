package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"millrace/app/core/access"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/gallery"
)

// Template is a workflow to begin from.
type Template struct {
	ID          string   `json:"id"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Tags        []string `json:"tags" nullable:"false"`
	SavedBy     string   `json:"savedBy,omitempty" doc:"Absent for a built-in one."`
	// Spec and Needs are left out of lists.
	Spec  json.RawMessage `json:"spec,omitempty"`
	Needs []Need          `json:"needs,omitempty"`
}

// Need is something that a template's runs use.
type Need struct {
	Kind string          `json:"kind"`
	Name string          `json:"name,omitempty"`
	Met  bool            `json:"met"`
	Asks json.RawMessage `json:"asks,omitempty" doc:"What a clone needs in order to make this credential, with suggestions."`
}

func newTemplate(t gallery.Template) Template {
	return Template{
		ID:          t.ID,
		Title:       cmp.Or(t.Title, t.Name),
		Description: t.Description,
		Tags:        t.Tags,
		SavedBy:     t.SavedBy,
	}
}

// TemplatePath is the path of a call about one template.
type TemplatePath struct {
	Template string `path:"template"`
}

// Order holds the options of a clone. All of them may be left out.
type Order struct {
	Name        string                       `json:"name,omitempty"`
	Variables   map[string]string            `json:"variables,omitempty" doc:"New values, each as text."`
	Credentials map[string]map[string]string `json:"credentials,omitempty" doc:"For each missing one, by name, its secret and whatever else differs from what it asks. This takes an admin."`
}

type cloneInput struct {
	TemplatePath
	Body *Order
}

type templateListInput struct {
	Text string `query:"q"`
}

func (s *server) galleryRoutes() {
	const path = "/templates/{template}"
	handle(s, route{
		id:         "list-templates",
		method:     http.MethodGet,
		path:       "/templates",
		permission: access.Read,
		summary:    "List the gallery",
	}, s.listTemplates)
	handle(s, route{
		id:         "get-template",
		method:     http.MethodGet,
		path:       path,
		permission: access.Read,
		summary:    "Read a template, and what it needs",
	}, s.getTemplate)
	handle(s, route{
		id:         "clone-template",
		method:     http.MethodPost,
		path:       path + "/clone",
		permission: access.Write,
		status:     http.StatusCreated,
		summary:    "Save it as a new workflow, not enabled",
	}, s.cloneTemplate)
	handle(s, route{
		id:         "save-template",
		method:     http.MethodPost,
		path:       "/workflows/{workflow}/template",
		permission: access.Write,
		summary:    "Put a workflow in the tenant's gallery",
	}, withWorkflow(s, s.saveTemplate))
	handleResponse(s, route{
		id:         "delete-template",
		method:     http.MethodDelete,
		path:       path,
		permission: access.Write,
		summary:    "Take one out again",
	}, s.deleteTemplate)
}

func (s *server) listTemplates(ctx context.Context, caller access.Caller, in *templateListInput) (List[Template], error) {
	all, err := s.Gallery.List(ctx, caller.Tenant, in.Text)
	if err != nil {
		return List[Template]{}, err
	}
	return List[Template]{Items: convertAll(all, newTemplate)}, nil
}

func (s *server) getTemplate(ctx context.Context, caller access.Caller, in *TemplatePath) (Template, error) {
	t, err := s.Gallery.Get(ctx, caller.Tenant, in.Template)
	if err != nil {
		return Template{}, err
	}
	needs, err := s.Gallery.Needs(ctx, caller.Tenant, t)
	if err != nil {
		return Template{}, err
	}
	answer := newTemplate(t)
	answer.Spec = rawJSON(value.Encode(t.Spec))
	answer.Needs = convertAll(needs, newNeed)
	return answer, nil
}

func newNeed(n gallery.Need) Need {
	need := Need{Kind: n.Kind, Name: n.Name, Met: n.Met}
	if !n.Met && n.Asks != nil {
		need.Asks = rawJSON(value.Encode(n.Asks))
	}
	return need
}

func (s *server) cloneTemplate(ctx context.Context, caller access.Caller, in *cloneInput) (SavedWorkflow, error) {
	t, err := s.Gallery.Get(ctx, caller.Tenant, in.Template)
	if err != nil {
		return SavedWorkflow{}, err
	}
	var options gallery.CloneOptions
	if in.Body != nil {
		options = gallery.CloneOptions(*in.Body)
	}
	return newSavedWorkflow(s.Gallery.Clone(ctx, caller, t, options))
}

func (s *server) saveTemplate(ctx context.Context, caller access.Caller, w catalog.Workflow) (Template, error) {
	id, err := s.Gallery.Save(ctx, caller, w)
	if err != nil {
		return Template{}, err
	}
	return s.getTemplate(ctx, caller, &TemplatePath{Template: id.String()})
}

func (s *server) deleteTemplate(ctx context.Context, caller access.Caller, in *TemplatePath) (*struct{}, error) {
	return nil, s.Gallery.Delete(ctx, caller, in.Template)
}
