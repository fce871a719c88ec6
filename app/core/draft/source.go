package draft

import (
	"cmp"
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

// Rewrite replaces a workflow by the file in Text, of any format. One that
// can't be drawn is kept as typed, beside the last document that could be.
const Rewrite Op = "rewrite"

// DropSource gives up such a text.
const DropSource Op = "drop-source"

// kindWithSecret matches where a text declares a resource that has a secret, even if the text can't be parsed.
var kindWithSecret = func() *regexp.Regexp {
	var names []string
	for _, kind := range resource.Declared {
		if kind.Secret != nil {
			names = append(names, kind.Name)
		}
	}
	return regexp.MustCompile(`(?i)\bkind["']?\s*:\s*["']?(?:` + strings.Join(names, "|") + `)`)
}()

func (e *editor) rewrite() error {
	if e.document.Text("kind") != resource.KindWorkflow {
		return refuse("Only a workflow has a source view. Apply the file instead.")
	}
	if len(e.Text) > format.MaxBytes {
		return problem.New(problem.TooLarge, "That can't be kept, because %v.", format.ErrTooLarge)
	}
	if kindWithSecret.MatchString(e.Text) {
		return problem.New(problem.Conflict, "That was not kept, because it has an API credential, and a draft never holds a secret. Take that part out, and import it under API Credentials.")
	}
	document, enveloped := format.Open(sourceFile(e.Text))
	e.Source, e.Unread = e.Text, document.Text("kind") != resource.KindWorkflow || !drawable(document.Object("spec"))
	if e.Unread {
		return nil
	}
	if own := e.document.Object("metadata"); !enveloped {
		// A file in another format is translated, and takes the place of the spec alone.
		metadata := document.Object("metadata")
		for key, v := range own.All() {
			metadata.Set(key, v)
		}
	}
	e.Within = nil
	renames := workflow.SpecRenames(e.document.Object("spec"), document.Object("spec"))
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		e.rememberRename(from, renames[from])
	}
	e.document, e.spec = document, document.Object("spec")
	e.Refused, e.Unnamed, e.Rows, e.Layout = nil, nil, nil, digest(e.Text)
	e.Origins = nil
	return nil
}

// checkSource refuses to replace a source text other than the one that the page showed.
func (s State) checkSource(edit Edit) error {
	if edit.Op != Rewrite || edit.Was == nil {
		return nil
	}
	text, err := s.SourceText()
	if err == nil && text != *edit.Was && text != edit.Text {
		return ErrElsewhere
	}
	return err
}

func sourceFile(text string) format.File {
	return format.File{Data: []byte(text), FallbackName: "imported"}
}

func drawable(spec *value.Object) bool {
	seen := map[string]bool{}
	for _, step := range spec.Objects("steps") {
		if id := idOf(step); seen[id] || !workflow.IDPattern.MatchString(id) || typeOf(step) == nil || inlineOf(step) != nil && !drawable(inlineOf(step)) {
			return false
		}
		seen[idOf(step)] = true
	}
	return TypeOf(spec.Get("steps")) == List && len(seen) <= workflow.MaxDeclaredSteps
}

// SourceText is the source view: what was typed there, or else the document as YAML.
func (s State) SourceText() (string, error) {
	if s.Source != "" || s.Unread {
		return s.Source, nil
	}
	return format.YAML(s.Object())
}

// SourceProblems checks the source view's text, so that each problem has its line there.
func SourceProblems(text string, known field.Known) []problem.Problem {
	resources, problems := format.Read([]format.File{sourceFile(text)}, known)
	if len(resources) > 1 || len(resources) == 1 && cmp.Or(resources[0].Kind, resource.KindWorkflow) != resource.KindWorkflow {
		problems.Errorf(nil, "this must be exactly one workflow; apply other resources from a file")
	}
	return problems.All()
}

// Check holds the draft to all that a save does. The problems' paths start at the document.
func (s State) Check(known field.Known, secret string) (*resource.Resource, *problem.List) {
	var problems, inSpec problem.List
	document := s.Object()
	if auth := document.Object("spec").Object("auth"); auth != nil && secret != "" {
		auth.Set("secret", secret)
	}
	r, spec := resource.Envelope(document, &problems)
	if base, _ := s.Base.Metadata.Object(); base != nil && r.Name != base.Text("name") {
		problems.Errorf(problem.Path{"metadata", "name"}, "can't be changed from %q, since others call it by that name; duplicate it instead", base.Text("name"))
	}
	if taken := slices.Concat(known.Catalog[r.Kind], known.Catalog[r.Kind+field.OtherNames]); s.Base.Version == 0 && slices.Contains(taken, r.Name) {
		problems.Errorf(problem.Path{"metadata", "name"}, "is taken; choose another")
	}
	r.SetSpec(spec, field.Checker{List: &inSpec, Known: known})
	for _, p := range inSpec.All() {
		p.Path = problem.Path{"spec"}.Key(p.Path...)
		problems.Add(p)
	}
	for _, r := range s.Refused {
		problems.Add(r.Problem(document))
	}
	if s.Unread { // The document is an earlier one, whose problems the text may not have.
		problems = problem.List{}
	}
	if s.Unread || s.Source != "" && !problems.Failed() {
		// Reading a file can find what its document no longer shows, such as a key that is there twice.
		for _, p := range SourceProblems(s.Source, field.Known{}) {
			if p.Path = nil; !p.Warning {
				problems.Add(p)
			}
		}
	}
	if s.Unread && !problems.Failed() {
		problems.Errorf(nil, "the source can't be drawn; give each step a type and an id of its own")
	}
	return r, &problems
}
