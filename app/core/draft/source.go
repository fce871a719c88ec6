package draft

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The edits of the source view.
const (
	// Rewrite replaces a workflow by the file in Text, of any format. A file that
	// can't be drawn is kept as it was typed, beside the last document that could be.
	Rewrite Op = "rewrite"
	// DropSource discards a file that can't be drawn.
	DropSource Op = "drop-source"
)

// kindWithSecret matches where a text declares a resource that has a secret, even if the text can't be parsed.
var kindWithSecret = func() *regexp.Regexp {
	var names []string
	for _, kind := range resource.Kinds {
		if kind.Secret != nil {
			names = append(names, kind.Name)
		}
	}
	return regexp.MustCompile(`(?i)\bkind["']?\s*:\s*["']?(?:` + strings.Join(names, "|") + `)`)
}()

var errHasCredential = problem.New(problem.Conflict, "That was not kept, because it has an API credential, "+
	"and a draft never holds a secret. Take that part out, and import it under API Credentials.")

func (e *editor) rewrite() error {
	text := e.edit.Text
	switch {
	case !isWorkflow(e.document):
		return invalidf("Only a workflow has a source view. Apply the file instead.")
	case len(text) > format.MaxBytes:
		return problem.New(problem.TooLarge, "That can't be kept, because %v.", format.ErrTooLarge)
	case kindWithSecret.MatchString(text):
		return errHasCredential
	}
	e.state.Source = text
	document, enveloped := format.Open(sourceFile(text))
	if !isWorkflow(document) || !isDrawable(document.Object("spec")) {
		e.state.Unread = true
		return nil
	}
	if !enveloped { // Such a file replaces only the spec.
		copyMetadata(document, e.document)
	}
	e.edit.Within = nil
	renames := workflow.SpecRenames(e.document.Object("spec"), document.Object("spec"))
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		e.recordRename(from, renames[from])
	}
	e.document = document
	e.spec = document.Object("spec")

	// What the state knew about the fields and steps of the old document doesn't hold for the new one.
	e.state.Refused = nil
	e.state.AutoIDs = nil
	e.state.Origins = nil
	e.state.Rows = nil
	e.state.Layout = digest(text)
	return nil
}

// copyMetadata sets each member of one document's metadata in another's.
func copyMetadata(to, from *value.Object) {
	for key, v := range from.Object("metadata").All() {
		to.Object("metadata").Set(key, v)
	}
}

// checkSource refuses an edit that would lose source text: a text that can't be drawn, or one that the page didn't show.
func (s State) checkSource(edit Edit) error {
	if s.Unread && edit.Op != Rewrite && edit.Op != DropSource {
		return errUnread
	}
	if edit.Op != Rewrite || edit.Was == nil {
		return nil
	}
	text, err := s.SourceText()
	if err != nil {
		return err
	}
	if text != *edit.Was && text != edit.Text {
		return ErrChangedElsewhere
	}
	return nil
}

func sourceFile(text string) format.File {
	return format.File{Data: []byte(text), FallbackName: "imported"}
}

// isDrawable reports whether every step of a spec and of its inline workflows has a type and a valid id of its own.
func isDrawable(spec *value.Object) bool {
	if TypeOf(spec.Get("steps")) != List || len(spec.List("steps")) > workflow.MaxDeclaredSteps {
		return false
	}
	seen := map[string]bool{}
	for _, step := range spec.Objects("steps") {
		id := idOf(step)
		if seen[id] || !workflow.IDPattern.MatchString(id) || stepTypeOf(step) == nil {
			return false
		}
		if inline := inlineOf(step); inline != nil && !isDrawable(inline) {
			return false
		}
		seen[id] = true
	}
	return true
}

// SourceText returns the text of the source view: what was typed there, or else the document as YAML.
func (s State) SourceText() (string, error) {
	if s.Source != "" || s.Unread {
		return s.Source, nil
	}
	return format.YAML(s.Object())
}

// SourceProblems checks the source view's text, so that each problem has its line there.
func SourceProblems(text string, known field.Known) []problem.Problem {
	resources, problems := format.Read([]format.File{sourceFile(text)}, known)
	// A resource whose kind is empty has been reported already.
	isOtherKind := len(resources) == 1 && resources[0].Kind != "" && resources[0].Kind != resource.KindWorkflow
	if len(resources) > 1 || isOtherKind {
		problems.Errorf(nil, "this must be exactly one workflow; apply other resources from a file")
	}
	return problems.All()
}

// sourceErrors returns the problems of a text that are not warnings, without checking its references.
func sourceErrors(text string) []problem.Problem {
	return filter(SourceProblems(text, field.Known{}), func(p problem.Problem) bool { return !p.Warning })
}
