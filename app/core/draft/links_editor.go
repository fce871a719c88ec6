package draft

import (
	"maps"
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// linkEditor changes a workflow's links as one list, whether the spec has them as routes, needs or elses.
// The spec doesn't change until write is called.
type linkEditor struct {
	spec *value.Object
	def  *workflow.Definition
	// original is the links that the spec has, and links is those that it is to have.
	original, links []workflow.Link
}

func newLinkEditor(spec *value.Object) *linkEditor {
	def := compile(spec)
	return &linkEditor{spec: spec, def: def, original: def.Links(), links: def.Links()}
}

// hasExit reports whether the workflow has the exit that a link leaves by.
func (le *linkEditor) hasExit(link workflow.Link) bool {
	if from := le.def.Step(link.From); from != nil && slices.Contains(from.Exits(), link.Exit) {
		return true
	}
	return sameExit(link, startLink("")) || containsExit(le.original, link)
}

// preferredKind returns the kind that the workflow is written in, so that it can still be exported as it came.
func (le *linkEditor) preferredKind() workflow.LinkKind {
	if containsKind(le.original, workflow.ByNeed) && !containsKind(withoutStarts(le.links), workflow.ByRoute) {
		return workflow.ByNeed
	}
	return workflow.ByRoute
}

func withoutStarts(links []workflow.Link) []workflow.Link {
	return filter(links, func(l workflow.Link) bool { return l.From != workflow.StartID })
}

// remove removes a link whatever its kind, and returns it with the kind that it had.
func (le *linkEditor) remove(link workflow.Link) (removed workflow.Link, found bool) {
	i := slices.IndexFunc(le.links, func(l workflow.Link) bool { return sameExit(l, link) && l.To == link.To })
	if i < 0 {
		return workflow.Link{}, false
	}
	removed = le.links[i]
	le.links = slices.Delete(le.links, i, i+1)
	return removed, true
}

// add adds a link unless it is there. It keeps its own kind only if both its exit and its end allow either.
func (le *linkEditor) add(link workflow.Link) error {
	if containsExit(linksInto(le.links, link.To), link) {
		return nil
	}
	kind, err := le.kindFor(link)
	if err != nil {
		return err
	}
	link.Kind = kind
	// A step that waits for another is no longer a start step. One that a route leads to stays one.
	start, wasStart := le.remove(startLink(link.To))
	if wasStart && kind == workflow.ByRoute {
		start.Kind = workflow.ByRoute
		le.links = append(le.links, start)
	}
	le.links = append(le.links, link)
	return nil
}

const switchToRoutes = "In its panel, under Connections, set Starts to “When a route reaches it”."

// kindFor returns the kind that a new link must have, or refuses the link if no kind will do.
// A step is either reached by routes or waits for its needs, and never both.
func (le *linkEditor) kindFor(link workflow.Link) (workflow.LinkKind, error) {
	cycle := le.cycleClosedBy(link)
	for _, l := range withoutStarts(le.links) {
		if cycle[l.To] && l.Kind != workflow.ByRoute {
			return "", invalidf("That would make %q wait for itself. %s", le.name(l.To), switchToRoutes)
		}
	}
	others := withoutStarts(linksInto(le.links, link.To))
	endIsRouted := containsKind(others, workflow.ByRoute)
	endHasElse := containsKind(others, workflow.ByElse)
	endWaits := endHasElse || containsKind(others, workflow.ByNeed)
	mustRoute := cycle != nil || le.requiresRoute(link)
	mustWait := link.Exit == workflow.Skipped || link.Exit == workflow.AnyBranch
	switch {
	case endWaits && (mustRoute || link.From == workflow.StartID):
		const message = "%q waits for the steps that it needs, so this can't lead to it. %s"
		return "", invalidf(message, le.name(link.To), switchToRoutes)
	case mustWait && (endIsRouted || mustRoute), link.Exit == workflow.Skipped && endHasElse:
		const message = "This can lead only to a later step that no route leads to, and %q is none. " +
			"Remove its other connections first."
		return "", invalidf(message, le.name(link.To))
	case link.Exit == workflow.Skipped:
		return workflow.ByElse, nil
	case endIsRouted || mustRoute:
		return workflow.ByRoute, nil
	case endWaits || mustWait:
		return workflow.ByNeed, nil
	default:
		return link.Kind, nil
	}
}

// requiresRoute reports whether a link leaves by an exit that no need can name: a failure, or a switch's fallback.
func (le *linkEditor) requiresRoute(link workflow.Link) bool {
	from := le.def.Step(link.From)
	return link.Exit == workflow.Failure || link.Exit == workflow.Success && from != nil && from.Branches() != nil
}

// cycleClosedBy returns the steps on the cycles that a link closes, or nil if it closes none.
func (le *linkEditor) cycleClosedBy(link workflow.Link) map[string]bool {
	cycle := reachable(link.To, successors(le.links))
	if !cycle[link.From] {
		return nil
	}
	upstream := reachable(link.From, predecessors(le.links))
	maps.DeleteFunc(cycle, func(id string, _ bool) bool { return !upstream[id] })
	return cycle
}

// name returns what a message calls a step.
func (le *linkEditor) name(id string) string {
	if s := le.def.Step(id); s != nil {
		return s.Name
	}
	return id
}

// connectNewStep puts a step into a link, or after the link's start if it has no end. An empty link adds nothing.
func (le *linkEditor) connectNewStep(link workflow.Link, id string) error {
	switch {
	case link.To != "":
		return le.splice(link, le.def.Step(id))
	case link.From != "":
		return le.add(workflow.Link{From: link.From, Exit: link.Exit, To: id, Kind: le.preferredKind()})
	default:
		return nil
	}
}

// splice replaces a link by two that lead through a step.
func (le *linkEditor) splice(link workflow.Link, middle *workflow.Step) error {
	old, found := le.remove(link)
	if !found {
		return errGone
	}
	// If the end could start without the new step, it must still wait for the branch itself.
	if old.Kind == workflow.ByNeed && old.Exit.Branch() != "" && le.def.Step(old.To).RunWhen != workflow.All {
		le.links = append(le.links, old)
	}
	first := workflow.Link{From: old.From, Exit: old.Exit, To: middle.ID, Kind: old.Kind}
	second := workflow.Link{From: middle.ID, Exit: middle.Exits()[0], To: old.To, Kind: old.Kind}
	if old.Kind == workflow.ByElse {
		second.Kind = workflow.ByNeed
	}
	le.links = append(le.links, first, second)
	return nil
}

// removeStep removes a step's links. If exactly one led in, that one then leads to the steps that followed.
// The steps after a branching step stay disconnected, so that deleting an approval doesn't let them run unapproved.
func (le *linkEditor) removeStep(id string) {
	in := linksInto(le.links, id)
	out := linksFrom(le.links, id)
	le.links = linksAvoiding(le.links, id)
	if len(in) != 1 || in[0].From == id || le.def.Step(id).IsBranching() {
		return
	}
	bypass := in[0]
	for _, next := range out {
		if next.Exit == workflow.Success && next.To != bypass.From {
			bypass.To = next.To
			_ = le.add(bypass) // If the two can't be joined, they are left apart.
		}
	}
}

// copyAmong links copies of steps to each other as their originals are. copyIDs maps each original to its copy.
func (le *linkEditor) copyAmong(copyIDs map[string]string) {
	for _, l := range le.original {
		from, to := copyIDs[l.From], copyIDs[l.To]
		if from != "" && to != "" {
			le.links = append(le.links, workflow.Link{From: from, Exit: l.Exit, To: to, Kind: l.Kind})
		}
	}
}

// convertInto makes the links into a step all routes or all needs. An else counts as a need.
func (le *linkEditor) convertInto(id string, kind workflow.LinkKind) error {
	for i, l := range le.links {
		if l.To != id || l.Kind == kind || l.Kind == workflow.ByElse && kind == workflow.ByNeed {
			continue
		}
		if !le.canConvert(l, kind) {
			return invalidf("The connection from %q can't be made that way. Remove it first.", le.name(l.From))
		}
		le.links[i].Kind = kind
	}
	return nil
}

func (le *linkEditor) canConvert(link workflow.Link, kind workflow.LinkKind) bool {
	if kind == workflow.ByRoute {
		return link.Kind != workflow.ByElse && link.Exit != workflow.AnyBranch
	}
	if link.From == workflow.StartID && len(linksInto(le.links, link.To)) > 1 {
		return false
	}
	return !le.requiresRoute(link) && le.cycleClosedBy(link) == nil
}
