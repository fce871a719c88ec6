package draft

import (
	"maps"
	"slices"

	"millrace/app/core/workflow"
)

// The edits of connections.
const (
	// Connect adds Link, as a route or a need, whichever its end already has.
	Connect    Op = "connect"
	Disconnect Op = "disconnect"
	// Join sets when a step starts. Text is Routed, or a workflow.RunWhen for its needs.
	Join Op = "join"
)

// Routed is the Text of a Join after which a step has no needs, and starts when a route reaches it.
const Routed = "routed"

func (e *editor) connect() error {
	links := newLinkEditor(e.spec)
	link := e.edit.Link
	if !e.hasStep(link.To) || !links.hasExit(link) {
		return errGone
	}
	link.Kind = links.preferredKind()
	if err := links.add(link); err != nil {
		return err
	}
	links.write()
	return nil
}

func (e *editor) disconnect() error {
	links := newLinkEditor(e.spec)
	if _, found := links.remove(e.edit.Link); !found {
		return errGone
	}
	links.write()
	return nil
}

func (e *editor) setJoin() error {
	step, err := e.onlyStep()
	if err != nil {
		return err
	}
	kind := workflow.ByNeed
	if e.edit.Text == Routed {
		kind = workflow.ByRoute
	}
	links := newLinkEditor(e.spec)
	if err := links.convertInto(idOf(step), kind); err != nil {
		return err
	}
	links.write()
	if step.Has("needs") && e.edit.Text != string(workflow.All) {
		step.Set("runWhen", e.edit.Text)
	} else {
		step.Delete("runWhen")
	}
	return nil
}

// startLink returns the link from the start of a run to a step, without a kind.
func startLink(to string) workflow.Link {
	return workflow.Link{From: workflow.StartID, Exit: workflow.Success, To: to}
}

func linksInto(links []workflow.Link, id string) []workflow.Link {
	return filter(links, func(l workflow.Link) bool { return l.To == id })
}

func linksFrom(links []workflow.Link, id string) []workflow.Link {
	return filter(links, func(l workflow.Link) bool { return l.From == id })
}

// linksTouching returns the links that start or end at a step, and linksAvoiding returns the others.
func linksTouching(links []workflow.Link, id string) []workflow.Link {
	return filter(links, func(l workflow.Link) bool { return l.From == id || l.To == id })
}

func linksAvoiding(links []workflow.Link, id string) []workflow.Link {
	return filter(links, func(l workflow.Link) bool { return l.From != id && l.To != id })
}

// sameExit reports whether two links leave the same step by the same exit.
func sameExit(a, b workflow.Link) bool { return a.From == b.From && a.Exit == b.Exit }

// containsExit reports whether any of the links leaves by the same exit as link.
func containsExit(links []workflow.Link, link workflow.Link) bool {
	return slices.ContainsFunc(links, func(other workflow.Link) bool { return sameExit(other, link) })
}

func containsKind(links []workflow.Link, kind workflow.LinkKind) bool {
	return slices.ContainsFunc(links, func(l workflow.Link) bool { return l.Kind == kind })
}

// sameLinks reports whether two lists have the same links, in any order.
func sameLinks(a, b []workflow.Link) bool { return maps.Equal(setOf(a), setOf(b)) }

// successors maps each step to the steps that its links lead to, in order.
func successors(links []workflow.Link) map[string][]string {
	next := map[string][]string{}
	for _, l := range links {
		next[l.From] = append(next[l.From], l.To)
	}
	return next
}

// predecessors maps each step to the steps whose links lead to it.
func predecessors(links []workflow.Link) map[string][]string {
	previous := map[string][]string{}
	for _, l := range links {
		previous[l.To] = append(previous[l.To], l.From)
	}
	return previous
}

// reachable returns a step and all those that can be reached from it.
func reachable(from string, next map[string][]string) map[string]bool {
	found := map[string]bool{}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if !found[id] {
			found[id] = true
			queue = append(queue, next[id]...)
		}
	}
	return found
}
