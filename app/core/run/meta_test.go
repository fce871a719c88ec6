package run

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/workflow"
)

func TestMetaKeepsTheNamesThatItIsStoredUnder(t *testing.T) {
	const id = `"ffffffff-ffff-ffff-ffff-ffffffffffff"`
	const stored = `{"site":{"run":` + id + `,"asked":"offline","forfeit":true},"handles":` + id +
		`,"allowances":[{"run":` + id + `}],"rehearses":true,"test":{"case":{"above":["a"],"turns":[{"item":2}]}}}`
	var m Meta
	if err := json.Unmarshal([]byte(stored), &m); err != nil {
		t.Fatal(err)
	}
	for name, isRead := range map[string]bool{
		"site":       m.SharedWorkspace.ChildRunner == "offline" && m.SharedWorkspace.Discarded,
		"handles":    m.FailedRun == uuid.Max,
		"allowances": len(m.InheritedBudgets) == 1,
		"rehearses":  m.SkipsStateSave,
		"case":       slices.Equal(m.Case().Path, []string{"a"}) && m.Case().Repetitions[0].Item == 2,
	} {
		if !isRead {
			t.Errorf("%s was not read: %+v", name, m)
		}
	}
}

func TestAChildInheritsBudgetsTheWorkspaceAndTheCase(t *testing.T) {
	root, childID := uuid.UUID{1}, uuid.UUID{2}
	def := &workflow.Definition{Budget: workflow.Budget{USD: 5}, Workspace: &workflow.Workspace{}}
	state := State{Open: []*Visit{{Tasks: []Task{{Part: Part{Item: 3}, Child: childID}}}}}
	parent := MetaForTest(TestRun{Case: &Case{Index: 7}})

	child := parent.ForChild(root, def, state, StartChild{Step: "call", Child: Child{ID: childID}})

	if child.ParentID() != root || child.RootID(childID) != root || !child.SkipsStateSave {
		t.Errorf("the child is %+v", child)
	}
	if budgets := child.Budgets(childID, &workflow.Definition{}); len(budgets) != 1 || budgets[0].Run != root {
		t.Errorf("its budgets are %+v", budgets)
	}
	if ref := child.WorkspaceFor(childID, def, "own"); ref.Run != root || ref.Step != "call" {
		t.Errorf("its workspace is %+v", ref)
	}
	if c := child.Case(); c.Index != 7 || !slices.Equal(c.Path, []string{"call"}) || c.Repetitions[0].Item != 3 {
		t.Errorf("its case is %+v", c)
	}
	if parent.Case().Path != nil {
		t.Errorf("the parent's case has become %+v", parent.Case())
	}
}

func TestOnlyItsAuthorDecidesInATestUnlessTheStepNamesOthers(t *testing.T) {
	author := access.Caller{Email: "author@example.com", Role: access.Editor}
	other := access.Caller{Email: "other@example.com", Role: access.Editor}
	test := MetaForTest(TestRun{})
	test.Starters = []string{author.Person()}
	for _, c := range []struct {
		name                 string
		audience             Audience
		authorMay, othersMay bool
	}{
		{"a real run", Meta{}.AudienceOf(Terms{}), true, true},
		{"a real run that bars its starter", Meta{}.AudienceOf(Terms{Barred: test.Starters}), false, true},
		{"a test", test.AudienceOf(Terms{}), true, false},
		{"a test that names approvers", test.AudienceOf(Terms{Approvers: []string{other.Person()}}), false, true},
	} {
		if err := c.audience.MayDecide(author); (err == nil) != c.authorMay {
			t.Errorf("%s, the author: %v", c.name, err)
		}
		if err := c.audience.MayDecide(other); (err == nil) != c.othersMay {
			t.Errorf("%s, another: %v", c.name, err)
		}
	}
}
