package draft

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Choose settles the clash whose id is Address in favour of the Side in Text.
const Choose Op = "choose"

// Side is one of the two parties to a merge.
type Side string

// The sides. Mine is the draft, and Theirs is what was saved after it began.
const (
	Mine   Side = "mine"
	Theirs Side = "theirs"
)

var sides = []Side{Mine, Theirs}

func (s Side) other() Side {
	if s == Mine {
		return Theirs
	}
	return Mine
}

// Clash is a place where the changes of the two sides can't both be kept.
type Clash struct {
	// ID changes with either side's version, so a choice holds only for what the person saw.
	ID string
	// Path names steps by their ids, and Subject is the same place in the words of the forms.
	Path    problem.Path
	Subject string
	// Mine and Theirs say what each side has there.
	Mine, Theirs string
	// Chosen is "" until the person has chosen.
	Chosen Side
}

// Choice is how a person has settled a clash.
type Choice struct {
	Clash string `json:"clash"`
	Side  Side   `json:"side"`
}

// Unsettled counts the clashes that still need a choice.
func Unsettled(clashes []Clash) int {
	count := 0
	for _, c := range clashes {
		if c.Chosen == "" {
			count++
		}
	}
	return count
}

// three holds what the base and the two sides each have of something.
type three[T any] struct{ base, mine, theirs T }

func (t three[T]) of(side Side) T {
	if side == Mine {
		return t.mine
	}
	return t.theirs
}

func (t three[T]) all() []T { return []T{t.base, t.mine, t.theirs} }

func mapThree[A, B any](t three[A], convert func(A) B) three[B] {
	return three[B]{base: convert(t.base), mine: convert(t.mine), theirs: convert(t.theirs)}
}

// merger is a merge in progress, on copies of the documents that are its own.
type merger struct {
	documents three[*value.Object]
	draft     State
	playbook  bool
	clashes   []Clash
	// renamed has the ids that the merge has changed in the draft.
	renamed []Rename
}

// Merge brings what someone else has saved since base into the draft, which then goes on from theirs.
// While a clash has no choice, the draft is returned as it was. A choice may bring up a further clash.
func (s State) Merge(base, theirs State) (State, []Clash) {
	m := &merger{draft: s, documents: three[*value.Object]{base: base.Object(), mine: s.Object(), theirs: theirs.Object()}}
	m.playbook = isPlaybook(m.documents.mine)
	m.align(nil)
	document := m.merge(mapThree(m.documents, func(o *value.Object) any { return o }), nil)
	if Unsettled(m.clashes) > 0 {
		return s, m.clashes
	}
	merged := State{Document: value.Encode(document), Base: theirs.Base, Renamed: m.renamed}
	merged.Layout = digest(string(merged.Document))
	merged.Unnamed = slices.DeleteFunc(slices.Clone(s.Unnamed), func(id string) bool {
		return stepIn(m.documents.theirs.Object("spec"), id) != nil
	})
	return merged, m.clashes
}

// CheckMergeable refuses a draft with typed text that only its own document can hold.
func (s State) CheckMergeable() error {
	if s.Unread {
		return errUnread
	}
	if len(s.Refused) > 0 {
		return problem.New(problem.Conflict, "Nothing was merged, because a field holds text that was refused. Correct it first.")
	}
	return nil
}

// ask records a clash and returns the side that was chosen for it, or for the time being Mine.
func (m *merger) ask(c Clash) Side {
	c.ID = digest(c.Path.String(), c.Mine, c.Theirs)
	for _, choice := range m.draft.Choices {
		if choice.Clash == c.ID {
			c.Chosen = choice.Side
		}
	}
	if !slices.ContainsFunc(m.clashes, func(asked Clash) bool { return asked.ID == c.ID }) {
		m.clashes = append(m.clashes, c)
	}
	if c.Chosen == "" {
		return Mine
	}
	return c.Chosen
}

// maxChoices bounds what a draft remembers. The oldest are of clashes that are long gone.
const maxChoices = 5000

func (s State) choose(edit Edit) (State, error) {
	side := Side(edit.Text)
	if !slices.Contains(sides, side) {
		return s, refuse("%q is no side of a clash. Choose %q or %q.", value.Shorten(edit.Text, 40), Mine, Theirs)
	}
	choice := Choice{Clash: value.Shorten(edit.Address, 40), Side: side}
	s.Choices = slices.Clone(s.Choices[max(len(s.Choices)-maxChoices, 0):])
	s.Choices = slices.DeleteFunc(s.Choices, func(c Choice) bool { return c.Clash == choice.Clash })
	s.Choices = append(s.Choices, choice)
	return s, nil
}

// digest is a short name for some texts, made of digits and letters.
func digest(texts ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(texts, "\x00"))))
}
