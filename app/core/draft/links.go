package draft

import (
	"maps"
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The edits of connections.
const (
	// Connect adds Link, as a route or a need, whichever its end already has.
	Connect    Op = "connect"
	Disconnect Op = "disconnect"
	// Join says when a step starts: as Routed, or by one of the rules for needs.
	Join Op = "join"
)

// Routed is the way of joining of a step that has no needs.
const Routed = "routed"

// wiring is a spec's links, taken out to be changed and then written back.
type wiring struct {
	spec          *value.Object
	def           *workflow.Definition
	before, links []workflow.Link
}

func (e *editor) wiring() *wiring {
	def := e.compiled()
	return &wiring{spec: e.spec, def: def, before: def.Links(), links: def.Links()}
}

func only(links []workflow.Link, keep func(workflow.Link) bool) (kept []workflow.Link) {
	for _, l := range links {
		if keep(l) {
			kept = append(kept, l)
		}
	}
	return kept
}

func (w *wiring) into(id string) []workflow.Link {
	return only(w.links, func(l workflow.Link) bool { return l.To == id })
}

func (w *wiring) has(kind workflow.LinkKind) bool {
	return slices.ContainsFunc(w.links, func(l workflow.Link) bool { return l.Kind == kind && l.From != workflow.StartID })
}

// take removes a link, and returns it with its kind.
func (w *wiring) take(l workflow.Link) (workflow.Link, error) {
	i := slices.IndexFunc(w.links, func(other workflow.Link) bool {
		return other.From == l.From && other.Exit == l.Exit && other.To == l.To
	})
	if i < 0 {
		return l, errGone
	}
	l = w.links[i]
	w.links = slices.Delete(w.links, i, i+1)
	return l, nil
}

// preferred is the kind that the workflow is written in, so that it can still be exported as it came.
func (w *wiring) preferred() workflow.LinkKind {
	if slices.ContainsFunc(w.before, func(l workflow.Link) bool { return l.Kind == workflow.ByNeed }) && !w.has(workflow.ByRoute) {
		return workflow.ByNeed
	}
	return workflow.ByRoute
}

// add chooses the link's kind: the only one that its exit or its end allows, or else its own.
func (w *wiring) add(l workflow.Link) (err error) {
	if slices.ContainsFunc(w.into(l.To), func(other workflow.Link) bool { return other.From == l.From && other.Exit == l.Exit }) {
		return nil
	}
	if l.Kind, err = w.kindFor(l); err != nil {
		return err
	}
	if start, err := w.take(workflow.Link{From: workflow.StartID, Exit: workflow.Success, To: l.To}); err == nil && l.Kind == workflow.ByRoute {
		start.Kind = workflow.ByRoute
		w.links = append(w.links, start)
	}
	w.links = append(w.links, l)
	return nil
}

const toRoutes = "In its panel, under Connections, set Starts to “When a route reaches it”."

func (w *wiring) kindFor(l workflow.Link) (workflow.LinkKind, error) {
	others := only(w.into(l.To), func(other workflow.Link) bool { return other.From != workflow.StartID })
	has := func(kind workflow.LinkKind) bool {
		return slices.ContainsFunc(others, func(other workflow.Link) bool { return other.Kind == kind })
	}
	cycle, routed, waits := w.cycleOf(l), has(workflow.ByRoute), has(workflow.ByNeed) || has(workflow.ByElse)
	mustRoute, mustWait := cycle != nil || w.onlyRoutes(l), l.Exit == workflow.Skipped || l.Exit == workflow.AnyBranch
	if i := slices.IndexFunc(w.links, func(other workflow.Link) bool {
		return cycle[other.To] && other.Kind != workflow.ByRoute && other.From != workflow.StartID
	}); i >= 0 {
		return "", refuse("That would make %q wait for itself. %s", w.name(w.links[i].To), toRoutes)
	}
	switch {
	case waits && (mustRoute || l.From == workflow.StartID):
		return "", refuse("%q waits for the steps that it needs, so this can't lead to it. %s", w.name(l.To), toRoutes)
	case mustWait && (routed || mustRoute), l.Exit == workflow.Skipped && has(workflow.ByElse):
		return "", refuse("This can lead only to a later step that no route leads to, and %q is none. Remove its other connections first.", w.name(l.To))
	case l.Exit == workflow.Skipped:
		return workflow.ByElse, nil
	case routed || mustRoute:
		return workflow.ByRoute, nil
	case waits || mustWait:
		return workflow.ByNeed, nil
	default:
		return l.Kind, nil
	}
}

// onlyRoutes is true of the exits that no need can say: a failure, and a switch's fallback.
func (w *wiring) onlyRoutes(l workflow.Link) bool {
	from := w.def.Step(l.From)
	return l.Exit == workflow.Failure || l.Exit == workflow.Success && from != nil && from.Branches() != nil
}

// cycleOf is the steps on the cycles that a link closes; nil if it closes none.
func (w *wiring) cycleOf(l workflow.Link) map[string]bool {
	after, before := map[string][]string{}, map[string][]string{}
	for _, other := range w.links {
		after[other.From], before[other.To] = append(after[other.From], other.To), append(before[other.To], other.From)
	}
	cycle, upstream := reached(l.To, after), reached(l.From, before)
	if !cycle[l.From] {
		return nil
	}
	maps.DeleteFunc(cycle, func(id string, _ bool) bool { return !upstream[id] })
	return cycle
}

func reached(from string, next map[string][]string) map[string]bool {
	found := map[string]bool{}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		if !found[queue[0]] {
			found[queue[0]], queue = true, append(queue, next[queue[0]]...)
		}
	}
	return found
}

func (w *wiring) name(id string) string {
	if s := w.def.Step(id); s != nil {
		return s.Name
	}
	return id
}

// offers reports whether a link can start where this one does.
func (w *wiring) offers(l workflow.Link) bool {
	if from := w.def.Step(l.From); from != nil && slices.Contains(from.Exits(), l.Exit) {
		return true
	}
	return l.From == workflow.StartID && l.Exit == workflow.Success ||
		slices.ContainsFunc(w.before, func(other workflow.Link) bool { return other.From == l.From && other.Exit == l.Exit })
}

func (e *editor) connect() error {
	w := e.wiring()
	if stepIn(e.spec, e.Link.To) == nil || !w.offers(e.Link) {
		return errGone
	}
	e.Link.Kind = w.preferred()
	return w.write(w.add(e.Link))
}

func (e *editor) disconnect() error {
	w := e.wiring()
	_, err := w.take(e.Link)
	return w.write(err)
}

func (e *editor) join() error {
	step, err := e.step()
	if err != nil {
		return err
	}
	w, kind := e.wiring(), workflow.ByNeed
	if e.Text == Routed {
		kind = workflow.ByRoute
	}
	for i, l := range w.links {
		switch {
		case l.To != idOf(step) || l.Kind == kind || l.Kind == workflow.ByElse && kind == workflow.ByNeed:
		case kind == workflow.ByRoute && (l.Kind == workflow.ByElse || l.Exit == workflow.AnyBranch),
			kind == workflow.ByNeed && (w.onlyRoutes(l) || w.cycleOf(l) != nil || l.From == workflow.StartID && len(w.into(l.To)) > 1):
			return refuse("The connection from %q can't be made that way. Remove it first.", w.name(l.From))
		default:
			w.links[i].Kind = kind
		}
	}
	if err = w.write(nil); step.Has("needs") && e.Text != string(workflow.All) {
		step.Set("runWhen", e.Text)
	} else {
		step.Delete("runWhen")
	}
	return err
}
