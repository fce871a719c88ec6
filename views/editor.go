package views

import (
	"cmp"

	"millrace/app/adapter/step"
	"millrace/app/core/draft"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/testrun"
)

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

func (e Editor) kind() Kind  { return KindOf(e.Draft.Kind) }
func (e Editor) isNew() bool { return e.Draft.Saved.Version == 0 }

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

// briefNotice leaves a refusal's problems to the list and the fields that show them already.
func (e Editor) briefNotice() *Notice {
	if e.Notice == nil || e.Notice.Tone != Bad {
		return e.Notice
	}
	return &Notice{Tone: Bad, Text: e.Notice.Text}
}
