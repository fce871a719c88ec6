// Package draft changes a resource that someone is working on, one small edit at a time.
//
// A draft may be invalid in any way but one: a workflow's steps can always be told
// apart and drawn. An edit changes only what it names, so a document that is opened
// and saved comes out as it went in.
package draft

import (
	"errors"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// State is a draft at one point in its history.
type State struct {
	// Document has the kind, the metadata and the spec.
	Document value.JSON `json:"document"`
	Base     Base       `json:"base"`
	// Source is the document as it was last typed, until another kind of edit outdates it.
	// Unread is set if it can't be drawn, so that Document is an earlier one.
	Source string `json:"source,omitempty"`
	Unread bool   `json:"unread,omitempty"`
	// Renamed holds the latest changes of id, for edits that were made before the page heard of them.
	Renamed []Rename  `json:"renamed,omitempty"`
	Refused []Refusal `json:"refused,omitempty"`
	// Unnamed lists the steps whose id still follows their name.
	Unnamed  []string  `json:"unnamed,omitempty"`
	Proposal *Proposal `json:"proposal,omitempty"`
	Origins  []Origin  `json:"origins,omitempty"`
	// Rows numbers the members of lists and maps, and Layout is set by an edit that has numbered them all afresh.
	Rows   []Rows `json:"rows,omitempty"`
	Layout string `json:"layout,omitempty"`
	// Choices settles the clashes of a merge that is yet to be made.
	Choices []Choice `json:"choices,omitempty"`
}

// Base is the saved resource that a draft goes on from. Version is 0 for a new one.
type Base struct {
	Version  int        `json:"version"`
	Metadata value.JSON `json:"metadata,omitempty"`
}

// Op is a kind of edit.
type Op string

// Edit is one thing that a person did.
type Edit struct {
	Op Op
	// Within leads through subworkflow steps to the inline workflow that is meant.
	Within []string
	// Steps are those that the edit is about. Address starts at the first, or else at the document.
	Steps []string
	// Address leads to a value: by name through declared fields, and by a row's number through anything else.
	Address string
	// SeenLayout is the draft's layout as the page showed it, and Marks has the mark of each row in Address.
	SeenLayout string
	Marks      []string
	// Text is what was typed or chosen, and As its type where the field takes any.
	Text string
	As   Type
	// Typed is set if Text is still being typed. Was, if set, is what the field must hold until now.
	Typed bool
	Was   *string
	// Link is the connection that is meant. Adding a step needs only its start.
	Link workflow.Link
	// X and Y are a distance to move by, or if At is set a place.
	X, Y int
	At   bool
	// Request is what a model was asked for.
	Request string
}

// Result is what the page should do after an edit.
type Result struct {
	// Select lists steps that are new, and Focus is the address of a value that is.
	Select []string `json:"select,omitempty"`
	Focus  string   `json:"focus,omitempty"`
	// Note explains an outcome that the person may not expect.
	Note string `json:"note,omitempty"`
}

var ops = map[Op]func(*editor) error{
	Set: (*editor).set, Retype: (*editor).retype, Append: (*editor).append, Remove: (*editor).remove, Rekey: (*editor).rekey,
	AddStep: (*editor).addStep, DeleteSteps: (*editor).deleteSteps, DuplicateSteps: (*editor).duplicateSteps, RenameStep: (*editor).renameStep, Inline: (*editor).inline,
	Connect: (*editor).connect, Disconnect: (*editor).disconnect, Join: (*editor).join,
	Move: (*editor).move, Arrange: (*editor).arrange,
	Rewrite: (*editor).rewrite, DropSource: func(*editor) error { return nil },
}

// editor is an edit in progress, on a copy of the document that is its own.
type editor struct {
	State
	Edit
	Result
	document *value.Object
	// spec is the workflow that Within leads to.
	spec *value.Object
	// keys is Address in parts. A row that was found by its mark gets its present number here.
	keys []string
}

// New is a draft of a resource that doesn't exist yet.
func New(kind string) State {
	spec := resource.KindOf(kind).NewSpec()
	return State{Document: value.Encode(value.NewObject("kind", kind, "metadata", value.NewObject(), "spec", spec))}
}

// Of is a draft of a saved resource.
func Of(r *resource.Resource, version int) State {
	document := format.Document(r)
	return State{Document: value.Encode(document), Base: Base{version, value.Encode(document.Get("metadata"))}}
}

// WithMetadata is a saved resource's state with the metadata that it had earlier, which versions don't keep.
func (s State) WithMetadata(metadata value.JSON) State {
	document := s.Object()
	earlier, _ := metadata.Object() // It was written by Encode.
	document.Set("metadata", earlier)
	return State{Document: value.Encode(document), Base: Base{s.Base.Version, metadata}}
}

// Apply makes an edit, or refuses it whole.
func (s State) Apply(edit Edit) (State, Result, error) {
	e := &editor{State: s, Edit: edit, document: s.Object(), keys: strings.Split(edit.Address, ".")}
	switch edit.Op {
	case Propose:
		next, err := s.propose(edit)
		return next, Result{}, err
	case Accept, Decline:
		return s.settle(edit.Op), Result{}, nil
	case Choose:
		next, err := s.choose(edit)
		return next, Result{}, err
	case Move, Arrange:
	default:
		e.Proposal = nil
	}
	do := ops[edit.Op]
	if e.isPlaybook() {
		do = playbookOps[edit.Op]
	}
	if do == nil {
		return s, Result{}, problem.New(problem.Invalid, "There is no edit %q. Reload the page.", value.Shorten(string(edit.Op), 40))
	}
	if s.Unread && edit.Op != Rewrite && edit.Op != DropSource {
		return s, Result{}, errUnread
	}
	if err := s.checkSource(edit); err != nil {
		return s, Result{}, err
	}
	e.Source, e.Unread = "", false
	e.Renamed, e.Refused = slices.Clone(s.Renamed), slices.Clone(s.Refused)
	e.Unnamed, e.Rows, e.Origins = slices.Clone(s.Unnamed), slices.Clone(s.Rows), slices.Clone(s.Origins)
	err := e.findPlace()
	if err == nil {
		err = do(e)
	}
	if err == nil {
		err = e.store()
	}
	switch {
	case edit.Typed && problem.Is(err, problem.Invalid):
		return e.refusing(s, err), Result{}, nil
	case edit.Op == Remove && errors.Is(err, errRowRemoved): // It is as the person wants it.
		return s, Result{}, nil
	case err != nil:
		return s, Result{}, err
	}
	e.updateOrigins()
	e.forgetRows()
	e.forgetRefusals()
	e.forgetRenames()
	return e.State, e.Result, nil
}

// Equal reports whether an edit has left all that a person would notice as it was.
func (s State) Equal(other State) bool {
	sameText := s.Document == other.Document && s.Source == other.Source && s.Unread == other.Unread
	return sameText && s.Base == other.Base && s.Proposal == other.Proposal &&
		slices.Equal(s.Refused, other.Refused) && slices.Equal(s.Choices, other.Choices)
}

// Object decodes the document, into a copy that may be changed.
func (s State) Object() *value.Object {
	document, _ := s.Document.Object() // It was written by Encode.
	return document
}

func (e *editor) store() error {
	if _, err := value.Measure(e.document); err != nil {
		return refuse("That can't be added, because %v.", err)
	}
	if e.Document = value.Encode(e.document); len(e.Document) > format.MaxBytes {
		return problem.New(problem.TooLarge, "That can't be added, because %v.", format.ErrTooLarge)
	}
	return nil
}

var (
	errGone   = problem.New(problem.Conflict, "That part of the draft is no longer there.")
	errUnread = problem.New(problem.Conflict, "That change would replace what you typed in the source. Correct the source, or drop that text, first.")
	// ErrElsewhere refuses an edit from a page that is behind.
	ErrElsewhere = problem.New(problem.Conflict, "This was changed in another tab or on another computer, and the page now shows that.")
)

func refuse(format string, args ...any) error { return problem.New(problem.Invalid, format, args...) }

func (e *editor) findPlace() error {
	e.Within = e.CurrentWithin(e.Within)
	if e.spec = SpecAt(e.document, e.Within); e.spec == nil {
		return errGone
	}
	e.Steps = slices.Clone(e.Steps)
	for i, id := range e.Steps {
		if e.Steps[i] = e.CurrentID(e.Within, id); stepIn(e.spec, e.Steps[i]) == nil {
			return errGone
		}
	}
	e.Link.From, e.Link.To = e.CurrentID(e.Within, e.Link.From), e.CurrentID(e.Within, e.Link.To)
	return nil
}

// SpecAt follows subworkflow steps down to the spec inside the last; nil if there is none.
func SpecAt(document *value.Object, within []string) *value.Object {
	spec := document.Object("spec")
	for _, id := range within {
		spec = inlineOf(stepIn(spec, id))
	}
	return spec
}

func inlineOf(step *value.Object) *value.Object {
	return step.Object(workflow.Subworkflow.Name).Object("inline")
}

func idOf(step *value.Object) string { return value.Text(step.Get("id")) }

// stepsOf is a workflow's steps or a playbook's nodes, and the path to them.
func stepsOf(spec *value.Object) ([]*value.Object, problem.Path) {
	if spec.Has("steps") {
		return spec.Objects("steps"), problem.Path{"steps"}
	}
	return spec.Object("flow").Objects("nodes"), problem.Path{"flow", "nodes"}
}

func stepIn(spec *value.Object, id string) *value.Object {
	steps, _ := stepsOf(spec)
	for _, step := range steps {
		if idOf(step) == id {
			return step
		}
	}
	return nil
}

func typeOf(step *value.Object) *workflow.StepType {
	return workflow.FindStepType(strings.ToLower(strings.TrimSpace(step.Text("type"))))
}

// compiled is the spec as it stands, problems and all.
func (e *editor) compiled() *workflow.Definition { return compileQuietly(e.spec) }

func compileQuietly(spec *value.Object) *workflow.Definition {
	return workflow.Compile(spec, field.Checker{List: &problem.List{}})
}

// step is the one that the edit is about.
func (e *editor) step() (*value.Object, error) {
	if len(e.Steps) != 1 {
		return nil, errGone
	}
	return stepIn(e.spec, e.Steps[0]), nil
}
