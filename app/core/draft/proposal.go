package draft

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// The edits of a change that a model has written.
const (
	// Propose is Rewrite for Text that answers Request. Any later edit of the steps accepts it.
	Propose Op = "propose"
	Accept  Op = "accept"
	Decline Op = "decline"
)

// Proposal is a change that is in the draft, and that its owner has yet to accept or undo.
type Proposal struct {
	Request string `json:"request"`
	Before  State  `json:"before"`
}

// Diff shows what a proposal has changed.
func (s State) Diff() (format.Diff, error) {
	before, after := s.Proposal.Before.Object(), s.Object()
	for _, document := range []*value.Object{before, after} { // A new title is a change too.
		document.Object("spec").Set("metadata", document.Get("metadata"))
	}
	if len(before.Object("spec").List("steps")) == 0 {
		return format.Compare(nil, after.Object("spec"))
	}
	return format.Compare(before.Object("spec"), after.Object("spec"))
}

// ProposedTriggers lists the triggers that a proposal turns on or changes, and that start runs with nobody asking.
func (s State) ProposedTriggers() (kinds []string) {
	before := s.Proposal.Before.Object().Object("spec").Object("triggers")
	for kind, trigger := range s.Object().Object("spec").Object("triggers").Without("manual").All() {
		if value.Equal(asObject(trigger).Get("enabled"), true) && !value.Identical(trigger, before.Get(kind)) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (s State) settle(op Op) State {
	if s.Proposal != nil && op == Decline {
		return s.Proposal.Before
	}
	s.Proposal = nil
	return s
}

// propose keeps what a model has no business changing: a saved workflow's name, where its steps are drawn, and the
// title and whatever else was typed under Overview before there were steps.
func (s State) propose(edit Edit) (State, error) {
	next, _, err := s.Apply(Edit{Op: Rewrite, Text: edit.Text})
	if next.Proposal = (&Proposal{edit.Request, s.settle(Accept)}); err != nil || next.Unread {
		return next, err
	}
	old, document := s.Object(), next.Object()
	for _, key := range []string{"name", "alias"} {
		if own := old.Object("metadata").Text(key); s.Base.Version > 0 {
			put(document.Object("metadata"), key, own)
		}
	}
	if len(old.Object("spec").List("steps")) == 0 {
		for key, typed := range old.Object("metadata").All() {
			document.Object("metadata").Set(key, typed)
		}
	}
	for _, step := range document.Object("spec").Objects("steps") {
		if step.Delete("position"); stepIn(old.Object("spec"), idOf(step)).Has("position") {
			step.Set("position", stepIn(old.Object("spec"), idOf(step)).Get("position"))
		}
	}
	// The text stays only while it has a mistake, which its document may not show.
	if next.Document = value.Encode(document); !slices.ContainsFunc(SourceProblems(next.Source, field.Known{}), func(p problem.Problem) bool { return !p.Warning }) {
		next.Source = ""
	}
	return next, nil
}
