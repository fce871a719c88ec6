package draft

import (
	"millrace/app/core/format"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The edits of a change that a model has written.
const (
	// Propose is Rewrite for a Text that answers Request. Any later edit but Move and Arrange accepts it.
	Propose Op = "propose"
	Accept  Op = "accept"
	Decline Op = "decline"
)

// Proposal is a change that is in the draft, and that its owner has yet to accept or undo.
type Proposal struct {
	Request string `json:"request"`
	Before  State  `json:"before"`
}

// Diff returns what the draft's proposal has changed, in the spec and the metadata. The draft must have a proposal.
func (s State) Diff() (format.Diff, error) {
	before, after := specWithMetadata(s.Proposal.Before), specWithMetadata(s)
	if len(before.List("steps")) == 0 {
		return format.Compare(nil, after)
	}
	return format.Compare(before, after)
}

func specWithMetadata(s State) *value.Object {
	document := s.Object()
	spec := document.Object("spec")
	spec.Set("metadata", document.Get("metadata"))
	return spec
}

// ProposedTriggers names the triggers that the proposal turns on or changes, except for runs by hand.
func (s State) ProposedTriggers() []string {
	before := s.Proposal.Before.Object().Object("spec").Object("triggers")
	after := s.Object().Object("spec").Object("triggers")
	var kinds []string
	for kind, trigger := range after.All() {
		if declared := workflow.FindTriggerType(kind); declared != nil && declared.ByHand {
			continue
		}
		if value.Equal(asObject(trigger).Get("enabled"), true) && !value.Identical(trigger, before.Get(kind)) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (s State) accept() State {
	s.Proposal = nil
	return s
}

func (s State) decline() State {
	if s.Proposal == nil {
		return s
	}
	return s.Proposal.Before
}

// propose replaces the workflow by a model's text, except for what a model must not change.
func (s State) propose(edit Edit) (State, error) {
	next, _, err := s.Apply(Edit{Op: Rewrite, Text: edit.Text})
	if err != nil {
		return s, err
	}
	next.Proposal = &Proposal{Request: edit.Request, Before: s.accept()}
	if next.Unread {
		return next, nil
	}
	old, proposed := s.Object(), next.Object()
	if s.Base.Version > 0 { // Others call a saved workflow by its name or its alias.
		setText(proposed.Object("metadata"), "name", old.Object("metadata").Text("name"))
		setText(proposed.Object("metadata"), "alias", old.Object("metadata").Text("alias"))
	}
	if len(old.Object("spec").List("steps")) == 0 { // What was typed before there were any steps was the person's choice.
		copyMetadata(proposed, old)
	}
	restorePositions(proposed.Object("spec"), old.Object("spec"))
	next.Document = value.Encode(proposed)
	// The text stays only while it has a mistake, which its document may not show.
	if len(sourceErrors(next.Source)) == 0 {
		next.Source = ""
	}
	return next, nil
}

// restorePositions gives each step the position that it has in the old spec, and no other.
func restorePositions(spec, old *value.Object) {
	for _, step := range spec.Objects("steps") {
		step.Delete("position")
		if position, ok := findStep(old, idOf(step)).Lookup("position"); ok {
			step.Set("position", position)
		}
	}
}
