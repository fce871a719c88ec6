package draft_test

import (
	"slices"
	"testing"

	"millrace/app/core/draft"
	"millrace/app/core/value"
)

func propose(file string) draft.Edit {
	return draft.Edit{Op: draft.Propose, Text: file, Request: "Change it"}
}

func TestAProposalStandsUntilItIsAcceptedOrDeclined(t *testing.T) {
	before := open(t, steps("id: a, DELAY"))
	proposed := apply(t, before, propose(steps("id: a, DELAY, next: b", "id: b, ASK")))
	for _, c := range []struct {
		edit    draft.Edit
		want    string
		pending bool
	}{
		{edit: on(draft.Move, "a", "", ""), want: ">a a>b", pending: true},
		{edit: on(draft.Set, "a", "name", "Nap"), want: ">a a>b"},
		{edit: draft.Edit{Op: draft.Accept}, want: ">a a>b"},
		{edit: draft.Edit{Op: draft.Decline}, want: ">a"},
	} {
		s := apply(t, proposed, c.edit)
		if got := outline(s); got != c.want || (s.Proposal != nil) != c.pending {
			t.Errorf("after %s: got %q with the proposal %v, want %q", c.edit.Op, got, s.Proposal, c.want)
		}
	}
}

func TestAProposalKeepsTheNameAndThePositions(t *testing.T) {
	const envelope = "kind: AgenticWorkflow\nmetadata: "
	before := open(t, envelope+"{name: old}\nspec: {steps: [{id: a, type: approval, position: {x: 1, y: 2}}]}")
	before.Base.Version = 1
	s := apply(t, before, propose(envelope+"{name: new}\nspec: {steps: [{id: a, type: approval, position: {x: 9, y: 9}}]}"))
	if name := s.Object().Object("metadata").Text("name"); name != "old" {
		t.Errorf("the name is %q", name)
	}
	if position := value.Encode(firstStep(s).Get("position")); position != `{"x":1,"y":2}` {
		t.Errorf("the position is %s", position)
	}
}

func TestProposedTriggersAreThoseThatAreNewlyOn(t *testing.T) {
	before := open(t, "triggers: {webhook: {enabled: true}}\n"+steps("id: a, DELAY"))
	const triggers = `triggers:
  manual: {enabled: true}
  webhook: {enabled: true}
  schedule: {enabled: true, cron: "0 6 * * *"}
  poll: {enabled: false}
`
	s := apply(t, before, propose(triggers+steps("id: a, DELAY")))
	if got := s.ProposedTriggers(); !slices.Equal(got, []string{"schedule"}) {
		t.Errorf("got %v", got)
	}
}
