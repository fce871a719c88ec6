package draft

// A merge is three-way: of the version that the draft began from, the draft, and the version that was saved since.
//
//  1. merge_ids.go renames steps, inputs and variables until each has one name in all three documents.
//  2. merge_values.go merges the documents member by member.
//  3. merge_graph.go does that for steps and links. merge_regions.go splits their changes into independent regions,
//     merge_combine.go combines a region that both sides changed, and merge_guards.go checks the result.
//
// Whatever can't be merged is a Clash, which merge_describe.go puts into words for the person to choose.

import (
	"slices"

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
	return len(filter(clashes, func(c Clash) bool { return c.Chosen == "" }))
}

// triple holds what the base and the two sides each have of something.
type triple[T any] struct{ base, mine, theirs T }

func (t triple[T]) of(side Side) T {
	if side == Mine {
		return t.mine
	}
	return t.theirs
}

func (t triple[T]) all() []T { return []T{t.base, t.mine, t.theirs} }

func mapTriple[A, B any](t triple[A], convert func(A) B) triple[B] {
	return triple[B]{base: convert(t.base), mine: convert(t.mine), theirs: convert(t.theirs)}
}

// merger is a merge in progress. It changes its own copies of the documents.
type merger struct {
	documents triple[*value.Object]
	draft     State
	clashes   []Clash
	// renamed has the ids that the merge has changed in the draft.
	renamed []Rename
}

// Merge brings what someone else has saved since base into the draft, which then goes on from theirs.
// While a clash has no choice, the draft is returned as it was. A choice may bring up a further clash.
func (s State) Merge(base, theirs State) (State, []Clash) {
	documents := triple[*value.Object]{base: base.Object(), mine: s.Object(), theirs: theirs.Object()}
	m := &merger{draft: s, documents: documents}
	m.align(nil)
	document := m.merge(mapTriple(documents, func(o *value.Object) any { return o }), nil)
	if Unsettled(m.clashes) > 0 {
		return s, m.clashes
	}
	encoded := value.Encode(document)
	isUnsaved := func(id string) bool { return findStep(documents.theirs.Object("spec"), id) == nil }
	return State{
		Document: encoded,
		Base:     theirs.Base,
		Renamed:  m.renamed,
		AutoIDs:  filter(s.AutoIDs, isUnsaved),
		Layout:   digest(string(encoded)),
	}, m.clashes
}

// CheckMergeable refuses a draft with typed text that is not in its document, since a merge would lose that.
func (s State) CheckMergeable() error {
	if s.Unread {
		return errUnread
	}
	if len(s.Refused) > 0 {
		const message = "Nothing was merged, because a field holds text that was refused. Correct it first."
		return problem.New(problem.Conflict, message)
	}
	return nil
}

// resolve records a clash, and returns the side that was chosen for it.
// Until there is a choice it returns Mine, so that the merge can go on and find the other clashes.
func (m *merger) resolve(c Clash) Side {
	c.ID = digest(c.Path.String(), c.Mine, c.Theirs)
	for _, choice := range m.draft.Choices {
		if choice.Clash == c.ID {
			c.Chosen = choice.Side
		}
	}
	if !slices.ContainsFunc(m.clashes, func(known Clash) bool { return known.ID == c.ID }) {
		m.clashes = append(m.clashes, c)
	}
	if c.Chosen == "" {
		return Mine
	}
	return c.Chosen
}

// maxChoices bounds the earlier choices that a draft keeps. The oldest are of clashes that are long gone.
const maxChoices = 5000

func (s State) choose(edit Edit) (State, error) {
	side := Side(edit.Text)
	if !slices.Contains(sides, side) {
		return s, invalidf("%q is no side of a clash. Choose %q or %q.", value.Shorten(edit.Text, 40), Mine, Theirs)
	}
	clashID := value.Shorten(edit.Address, 40)
	s.Choices = filter(lastN(s.Choices, maxChoices), func(c Choice) bool { return c.Clash != clashID })
	s.Choices = append(s.Choices, Choice{Clash: clashID, Side: side})
	return s, nil
}
