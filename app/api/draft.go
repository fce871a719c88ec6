package api

import (
	"context"
	"encoding/json"
	"net/http"

	"millrace/app/core/access"
	"millrace/app/core/draft"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/service/catalog"
	"millrace/app/upload"
)

// Draft is the caller's unsaved work on a workflow.
type Draft struct {
	Document  json.RawMessage `json:"document" doc:"The kind, the metadata and the spec."`
	Base      int             `json:"baseVersion" doc:"The version that it goes on from; 0 for a new workflow."`
	Changed   bool            `json:"changed"`
	Overtaken bool            `json:"overtaken" doc:"Whether someone else has saved since. A save is refused until the two are merged."`
	Problems  []Problem       `json:"problems" nullable:"false"`
	Clashes   []Clash         `json:"clashes,omitempty" doc:"While it is overtaken, where both sides' changes can't be kept. A merge is made once each has a choice."`
	Proposal  *Proposal       `json:"proposal,omitempty" doc:"A model's change that is yet to be accepted or undone."`
}

// Clash is a place where a draft and a newer version can't both be kept.
type Clash struct {
	ID      string `json:"id" doc:"It changes if either side does."`
	Path    string `json:"path"`
	Message string `json:"message"`
	Mine    string `json:"mine" doc:"What the draft has there."`
	Theirs  string `json:"theirs" doc:"What the newer version has there."`
	Chosen  string `json:"chosen,omitempty" enum:"mine,theirs"`
}

func newClash(c draft.Clash) Clash {
	return Clash{
		ID:      c.ID,
		Path:    c.Path.String(),
		Message: c.Subject,
		Mine:    c.Mine,
		Theirs:  c.Theirs,
		Chosen:  string(c.Chosen),
	}
}

// MergeChoices says which side to keep at each clash.
type MergeChoices struct {
	Choices map[string]string `json:"choices,omitempty" doc:"For the id of a clash, mine or theirs."`
}

type mergeInput struct {
	DraftPath
	Body *MergeChoices
}

// Proposal is what a model has changed in a draft.
type Proposal struct {
	Wish
	Diff     string   `json:"diff"`
	Triggers []string `json:"triggers,omitempty" doc:"The triggers that it turns on or changes. They start runs once the draft is saved."`
}

// Wish asks a model for a workflow, or for a change to one.
type Wish struct {
	Prompt string `json:"prompt"`
}

type generateInput struct {
	DraftPath
	Body Wish
}

// DraftPath is the path of a call about a draft.
type DraftPath struct {
	Workflow string `path:"workflow" doc:"The workflow's name or id, or - for one that doesn't exist yet."`
}

// name returns "" for the draft of a workflow that doesn't exist yet.
func (p DraftPath) name() string {
	if p.Workflow == "-" {
		return ""
	}
	return p.Workflow
}

type draftUploadInput struct {
	DraftPath
	RawRequest
}

func (s *server) draftRoutes() {
	const path = "/workflows/{workflow}/draft"
	handle(s, route{
		id:         "get-draft",
		method:     http.MethodGet,
		path:       path,
		permission: access.Write,
		summary:    "Read your draft, with its problems",
	}, s.getDraft)
	handle(s, route{
		id:         "write-draft",
		method:     http.MethodPost,
		path:       path,
		permission: access.Write,
		body:       uploadBody,
		summary:    "Replace your draft by a file, valid or not",
	}, s.writeDraft)
	handleResponse(s, route{
		id:         "discard-draft",
		method:     http.MethodDelete,
		path:       path,
		permission: access.Write,
		summary:    "Discard your draft",
	}, s.discardDraft)
	handle(s, route{
		id:         "merge-draft",
		method:     http.MethodPost,
		path:       path + "/merge",
		permission: access.Write,
		summary:    "Bring what others have saved since into your draft, unless a clash still needs a choice",
	}, s.mergeDraft)
	handle(s, route{
		id:         "generate-draft",
		method:     http.MethodPost,
		path:       path + "/generate",
		permission: access.Write,
		summary:    "Have the default model write or change your draft. It may take five minutes",
	}, s.generateDraft)
	handle(s, route{
		id:         "accept-proposal",
		method:     http.MethodPost,
		path:       path + "/accept",
		permission: access.Write,
		summary:    "Keep the model's change in your draft",
	}, s.editDraftBy(draft.Accept))
	handle(s, route{
		id:         "undo-proposal",
		method:     http.MethodPost,
		path:       path + "/decline",
		permission: access.Write,
		summary:    "Undo it",
	}, s.editDraftBy(draft.Decline))
	handle(s, route{
		id:         "save-draft",
		method:     http.MethodPost,
		path:       path + "/save",
		permission: access.Write,
		summary:    "Save your draft, unless someone else has saved since it began",
	}, s.saveDraft)
	handle(s, route{
		id:         "test-draft",
		method:     http.MethodPost,
		path:       path + "/runs",
		permission: access.Write,
		status:     http.StatusAccepted,
		summary:    "Test your draft. A step that would change something outside opens an approval first",
	}, s.testDraft)
	handle(s, route{
		id:         "chat",
		method:     http.MethodPost,
		path:       "/playbooks/{name}/chat",
		permission: access.Write,
		status:     http.StatusAccepted,
		summary:    "Write to a playbook, or to your draft of it, in a test run",
	}, s.chatWithPlaybook)
}

func (s *server) getDraft(ctx context.Context, caller access.Caller, in *DraftPath) (Draft, error) {
	d, err := s.Catalog.Draft(ctx, caller, resource.KindWorkflow, in.name())
	if err != nil {
		return Draft{}, err
	}
	answer := Draft{
		Document:  rawJSON(d.Document),
		Base:      d.Base.Version,
		Changed:   d.Changed,
		Overtaken: d.Outdated,
		Problems:  convertAll(d.Problems.All(), newProblem),
		Clashes:   convertAll(d.Clashes(), newClash),
	}
	if d.Proposal == nil {
		return answer, nil
	}
	diff, err := d.Diff()
	if err != nil {
		return Draft{}, err
	}
	answer.Proposal = &Proposal{
		Wish:     Wish{Prompt: d.Proposal.Request},
		Diff:     diff.String(),
		Triggers: d.ProposedTriggers(),
	}
	return answer, nil
}

func (s *server) editDraft(ctx context.Context, caller access.Caller, in *DraftPath, change catalog.Change) (Draft, error) {
	if _, err := s.Catalog.EditDraft(ctx, caller, resource.KindWorkflow, in.name(), change); err != nil {
		return Draft{}, err
	}
	return s.getDraft(ctx, caller, in)
}

func (s *server) mergeDraft(ctx context.Context, caller access.Caller, in *mergeInput) (Draft, error) {
	change := catalog.Change{Edit: draft.Edit{Op: catalog.Merge}}
	if in.Body != nil {
		for id, side := range in.Body.Choices {
			change.Choices = append(change.Choices, draft.Choice{Clash: id, Side: draft.Side(side)})
		}
	}
	return s.editDraft(ctx, caller, &in.DraftPath, change)
}

func (s *server) writeDraft(ctx context.Context, caller access.Caller, in *draftUploadInput) (Draft, error) {
	files, err := upload.Files(in.request)
	if err != nil {
		return Draft{}, err
	}
	text, err := format.Text(files[0].Data)
	if err != nil || len(files) > 1 {
		return Draft{}, problem.New(problem.Invalid, "A draft takes one file, in UTF-8.")
	}
	return s.editDraft(ctx, caller, &in.DraftPath, catalog.Change{Edit: draft.Edit{Op: draft.Rewrite, Text: text}})
}

// editDraftBy returns the handler of an edit that needs no arguments.
func (s *server) editDraftBy(op draft.Op) handlerFunc[DraftPath, Draft] {
	return func(ctx context.Context, caller access.Caller, in *DraftPath) (Draft, error) {
		return s.editDraft(ctx, caller, in, catalog.Change{Edit: draft.Edit{Op: op}})
	}
}

func (s *server) generateDraft(ctx context.Context, caller access.Caller, in *generateInput) (Draft, error) {
	if err := s.Generator.Generate(ctx, caller, in.name(), in.Body.Prompt); err != nil {
		return Draft{}, err
	}
	return s.getDraft(ctx, caller, &in.DraftPath)
}

func (s *server) discardDraft(ctx context.Context, caller access.Caller, in *DraftPath) (*struct{}, error) {
	return nil, s.Catalog.DiscardDraft(ctx, caller, resource.KindWorkflow, in.name(), catalog.Change{})
}

func (s *server) saveDraft(ctx context.Context, caller access.Caller, in *DraftPath) (SavedWorkflow, error) {
	return newSavedWorkflow(s.Catalog.SaveDraft(ctx, caller, resource.KindWorkflow, in.name(), "", catalog.Change{}))
}
