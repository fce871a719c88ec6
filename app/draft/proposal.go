package draft

import (
	"slices"

	"millrace/app/field"
	"millrace/app/format"
	"millrace/app/problem"
	"millrace/app/value"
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
	if len(before.Object("spec").List("steps")) == 0 {
		return format.Compare(nil, after.Object("spec"))
	}
	for _, document := range []*value.Object{before, after} { // A new title is a change too.
		document.Object("spec").Set("metadata", document.Get("metadata"))
	}
	return format.Compare(before.Object("spec"), after.Object("spec"))
}

func (s State) settle(op Op) State {
	if s.Proposal != nil && op == Decline {
		return s.Proposal.Before
	}
	s.Proposal = nil
	return s
}

// propose keeps what a model has no business changing: a saved workflow's name, and where its steps are drawn.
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
