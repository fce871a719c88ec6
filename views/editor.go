package views

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/adapter/agent"
	"millrace/app/adapter/step"
	"millrace/app/core/draft"
	decl "millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/testrun"
)

// The parts of the wizard, as its address names them.
const (
	OverviewPart = "overview"
	WorkflowPart = "workflow"
	SettingsPart = "settings"
)

// parts is empty for a kind that has a plain form.
func (e Editor) parts() []string {
	switch {
	case e.kind() == workflowKind:
		return []string{OverviewPart, WorkflowPart, SettingsPart}
	case e.kind().HasCanvas:
		return []string{OverviewPart, WorkflowPart}
	default:
		return nil
	}
}

func (e Editor) partLabel(part string) string {
	if part == WorkflowPart && e.isPlaybook() {
		return "Flow"
	}
	return capital(part)
}

func (e Editor) writes() bool { return e.Caller.Can(e.kind().WritePermission()) }

// Editor is the page on which a draft is changed. Its address says which part of it is shown:
//
//	part    the wizard's
//	in      the subworkflow steps that lead to an inline workflow, with / between them
//	step    the step whose panel is open
//	source  the source view is open
//	ask     the panel that asks a model is open
//	test    the test drawer is open
//	run     the run to take data from
//	merge   a merge was tried, so its clashes show
//	check   a save was tried, so the problems of empty fields show too
type Editor struct {
	Frame
	Draft *catalog.Draft
	// Document is the draft's, decoded.
	Document *value.Object
	// Result is what came of the edit that this page answers, unless it was Refused.
	// RefusedAsStale is set if that was only because another page had changed the same thing.
	Result         draft.Result
	Refused        *problem.Error
	RefusedAsStale bool
	Clashes        []draft.Clash
	// Theirs is the newest version, if the draft was overtaken. UsedBy lists what names the resource.
	Theirs catalog.Revision
	UsedBy []catalog.Entry
	// Untestable says why the draft may not be tried; "" if it may.
	Untestable string
	TriesAlone bool

	Sample testrun.Sample
	Data   *step.Data
	Source Source
	Test   Trial
	Ask    Ask
}

// Source is the source view.
type Source struct {
	Text     string
	Problems []problem.Problem
}

// Trial is the test drawer: a form for the inputs, and the draft's latest test.
type Trial struct {
	Typed   map[string]string
	Refusal *problem.Error
	Run     *Run
	// Chat is a playbook's instead, and Finding a model's or a server's.
	Chat    []Exchange
	Finding *agent.ProbeResult
}

func (e Editor) kind() Kind  { return KindOf(e.Draft.Kind) }
func (e Editor) isNew() bool { return e.Draft.Saved.Version == 0 }

// Has reports whether the address has a parameter.
func (e Editor) Has(name string) bool { return e.URL.Query().Get(name) != "" }

// Part is the wizard's part. A new workflow begins with its name, and a saved one with its canvas.
func (e Editor) Part() string {
	switch part := e.URL.Query().Get("part"); {
	case slices.Contains(e.parts(), part):
		return part
	case e.isNew():
		return OverviewPart
	default:
		return WorkflowPart
	}
}

// Within leads to the inline workflow that is on the canvas. It is empty for the draft's own steps.
func (e Editor) Within() []string {
	within := strings.FieldsFunc(e.URL.Query().Get("in"), func(r rune) bool { return r == '/' })
	if def := e.Draft.Resource.Workflow; def == nil || e.Part() != WorkflowPart || def.Inline(within) == nil {
		return nil
	}
	return within
}

// Definition is that of the workflow on the canvas.
func (e Editor) Definition() *workflow.Definition {
	return e.Draft.Resource.Workflow.Inline(e.Within())
}

// Step is the one whose panel is open, or nil.
func (e Editor) Step() *workflow.Step {
	if id := e.URL.Query().Get("step"); e.Definition() != nil && e.Part() == WorkflowPart && id != workflow.ResultID {
		return e.Definition().Step(id)
	}
	return nil
}

func (e Editor) stepID() string {
	if s := e.Step(); s != nil {
		return s.ID
	}
	if n := e.node(); n != nil {
		return n.ID
	}
	if e.URL.Query().Get("step") == workflow.StartID && e.Part() == WorkflowPart {
		return workflow.StartID
	}
	return ""
}

// link is the editor's address with some parameters changed, given as names and values in turn.
func (e Editor) link(changes ...string) string {
	query := e.URL.Query()
	for pair := range slices.Chunk(append(changes, "live", ""), 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return (&url.URL{Path: e.URL.Path, RawQuery: query.Encode()}).String()
}

// Set changes the address itself, as link would.
func (e *Editor) Set(changes ...string) {
	e.URL, _ = url.Parse(e.link(changes...)) // It was written by String.
}

func (e Editor) partLink(part string) string { return e.link("part", part, "step", "", "in", "") }

func (e Editor) title() string {
	return cmp.Or(e.Draft.Resource.Title, e.Draft.Resource.Name, "New "+e.kind().Singular)
}

func (e Editor) exitURL() string {
	if e.isNew() || e.Draft.Kind != resource.KindWorkflow {
		return e.kind().Path
	}
	return e.kind().URL(e.Draft.Saved.Name)
}

func (e Editor) saveLabel() string {
	if e.isNew() {
		return "Create " + e.kind().Singular
	}
	return "Save"
}

// neighbour is the part so many before or after this one; "" if there is none.
func (e Editor) neighbour(by int) string {
	if i := slices.Index(e.parts(), e.Part()) + by; i >= 0 && i < len(e.parts()) {
		return e.parts()[i]
	}
	return ""
}

// problems includes what only a save can find.
func (e Editor) problems() []problem.Problem {
	if e.Notice != nil && e.Notice.Tone == Bad && len(e.Notice.Problems) > 0 {
		return e.Notice.Problems
	}
	return e.Draft.Problems.All()
}

func (e Editor) form() *form {
	f := &form{
		shown: map[int]bool{}, problems: e.problems(), known: e.Draft.Known.Catalog, data: e.Data, quiet: !e.Has("check"),
		readOnly: !e.writes() || e.Draft.Unread, hasSecret: e.Draft.Saved.HasSecret(),
		state: e.Draft.State, within: e.Within(), caller: e.Caller,
	}
	for _, r := range e.Draft.Refused {
		if r.Within == strings.Join(e.Within(), "/") && (r.Step == "" || r.Step == e.stepID()) {
			f.refused = append(f.refused, r)
		}
	}
	if !e.isNew() {
		f.fixed = "metadata.name"
	}
	if def := e.Draft.Resource.Workflow; def != nil && e.Part() == SettingsPart && !f.readOnly {
		const schedule = "spec.triggers.schedule."
		if f.asides = map[string]templ.Component{schedule + "cron": presets(schedule + "cron")}; def.Triggers.Schedule != nil {
			f.asides[schedule+"timezone"] = scheduleReading(def.Triggers.Schedule)
		}
	}
	return f
}

// metadataForm edits the description where the document has it.
func (e Editor) metadataForm() control {
	f, document := e.form(), e.Document
	fields := slices.Clone(resource.MetadataFields)
	for i, declared := range fields {
		if e.parts() == nil && (declared.Name == "description" || declared.Name == "tags") {
			fields[i].Group = "Description and tags" // They would push what matters out of sight.
		}
	}
	section := f.section(fields, document.Object("metadata"), place{address: "metadata", path: problem.Path{"metadata"}})
	i := slices.IndexFunc(section.children, func(c control) bool { return c.Name == "description" })
	if spec := document.Object("spec"); i >= 0 && spec.Has("description") && !document.Object("metadata").Has("description") {
		section.children[i] = f.control(section.children[i].Field, spec.Get("description"), true, specPlace(nil).down("description", "description"))
	}
	return section
}

func specPlace(path problem.Path) place {
	return place{address: "spec", path: problem.Path{"spec"}.Key(path...)}
}

// specForm has the named fields of the spec on the page, or all of them.
func (e Editor) specForm(names ...string) control {
	fields := e.kind().Fields
	if names != nil {
		fields = nil
		for _, name := range names {
			f, _ := decl.Find(e.kind().Fields, name)
			fields = append(fields, f)
		}
	}
	return e.form().section(fields, e.spec(), specPlace(e.withinPath()))
}

// settingsCards puts what most workflows need first. A field that is declared later comes last by itself.
func (e Editor) settingsCards() []control {
	names := []string{"inputs", "triggers", "workspace"}
	for _, f := range workflow.Fields {
		if !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return e.specForm(names...).children
}

func (e Editor) spec() *value.Object { return draft.SpecAt(e.Document, e.Within()) }

// withinPath leads from the draft's spec to that of the workflow on the canvas.
func (e Editor) withinPath() (path problem.Path) {
	def := e.Draft.Resource.Workflow
	for _, id := range e.Within() {
		path, def = path.Key("steps", strconv.Itoa(def.Step(id).Index), workflow.Subworkflow.Name, "inline"), def.Step(id).Inline
	}
	return path
}

func (e Editor) overtaken() string {
	if e.Theirs.Number == e.Draft.Base.Version {
		return "Someone changed the title, description or tags after you began."
	}
	return fmt.Sprintf("%s saved version %d after you began.", e.Theirs.CreatedBy, e.Theirs.Number)
}

// shownMetadata is what a first edit has to name, since someone may have changed it without making a version.
func (e Editor) shownMetadata() string {
	if e.Draft.Changed {
		return ""
	}
	return string(e.Draft.Base.Metadata)
}

func (e Editor) refusal() string {
	if e.Refused == nil {
		return ""
	}
	return e.Refused.Message
}

func (e Editor) mergeAdvice() string {
	switch left := draft.Unsettled(e.Clashes); {
	case len(e.Clashes) == 0:
		return "Merge to keep their changes and yours."
	case left == 0:
		return "You have chosen for each clash. Merge to keep that, and all other changes of both of you."
	default:
		return "Your changes and theirs clash, so nothing is merged yet. Choose what to keep in " + Count(left, "place") + ", then merge."
	}
}

func (e Editor) theirChangesURL() string {
	return fmt.Sprintf("%s?from=%d", versionURL(e.Draft.Saved.Name, e.Theirs.Number), e.Draft.Base.Version)
}

func (e Editor) topics() string {
	if r := e.Test.latest(); r != nil {
		return r.ID.String()
	}
	if e.Test.Run == nil || e.Test.Run.Status.Ended() {
		return ""
	}
	return e.Test.Run.ID.String()
}

// briefNotice leaves a refusal's problems to the list and the fields that show them already.
func (e Editor) briefNotice() *Notice {
	if e.Notice == nil || e.Notice.Tone != Bad {
		return e.Notice
	}
	return &Notice{Tone: Bad, Text: e.Notice.Text}
}

func (e Editor) problemNoun() string {
	if hasError(e.problems()) {
		return "problem"
	}
	return "warning"
}

func (t Trial) findingNotice() *Notice {
	if t.Finding == nil {
		return nil
	}
	return &Notice{Tone: either(t.Finding.Works, Good, Bad), Text: capital(t.Finding.Message)}
}
