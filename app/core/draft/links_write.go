package draft

import (
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// said is the links that each step spells out: its own routes, and its own needs and else.
type said struct{ routes, needs map[string][]workflow.Link }

func bySayer(links []workflow.Link) said {
	s := said{map[string][]workflow.Link{}, map[string][]workflow.Link{}}
	for _, l := range links {
		if l.Kind == workflow.ByRoute {
			s.routes[l.From] = append(s.routes[l.From], l)
		} else {
			s.needs[l.To] = append(s.needs[l.To], l)
		}
	}
	return s
}

// write puts the links back unless there is an error, and only into the steps where they have changed.
func (w *wiring) write(err error) error {
	if err != nil {
		return err
	}
	before, now := bySayer(w.before), bySayer(w.links)
	for _, step := range w.spec.Objects("steps") {
		if id := idOf(step); !slices.Equal(before.routes[id], now.routes[id]) {
			spellOutCases(step)
			writeRoutes(step, now.routes[id])
		}
		if id := idOf(step); !slices.Equal(before.needs[id], now.needs[id]) {
			writeNeeds(step, now.needs[id])
		}
	}
	w.writeStart(ends(before.routes[workflow.StartID]), ends(now.routes[workflow.StartID]))
	return nil
}

func ends(links []workflow.Link) []string {
	ids := []string{}
	for _, l := range links {
		ids = append(ids, l.To)
	}
	return ids
}

// writeStart names the start as soon as leaving it out would also begin a step that is merely unconnected.
func (w *wiring) writeStart(before, now []string) {
	led := map[string]bool{}
	for _, l := range w.links {
		led[l.To] = led[l.To] || l.From != workflow.StartID || l.Kind != workflow.ByRoute
	}
	var implied []string
	for _, step := range w.spec.Objects("steps") {
		if !led[idOf(step)] {
			implied = append(implied, idOf(step))
		}
	}
	slices.Sort(implied)
	if named := w.spec.Get("start") != nil; named && !slices.Equal(before, now) || !named && !slices.Equal(implied, slices.Sorted(slices.Values(now))) {
		w.spec.Set("start", oneOrList(now))
		sortLike(workflow.Fields, w.spec)
	}
}

func oneOrList(ids []string) any {
	if len(ids) == 1 {
		return ids[0]
	}
	return value.List(ids)
}

var ports = []workflow.Port{workflow.Next, workflow.IfTrue, workflow.IfFalse, workflow.OnCase, workflow.OnError}

func writeRoutes(step *value.Object, routes []workflow.Link) {
	for _, port := range ports {
		step.Delete(string(port))
	}
	cases := value.NewObject()
	for _, l := range routes {
		to := oneOrList(ends(only(routes, func(other workflow.Link) bool { return other.Exit == l.Exit })))
		if label, isCase := l.Exit.Case(); isCase {
			cases.Set(label, to)
			step.Set(string(workflow.OnCase), cases)
		} else {
			step.Set(string(l.Exit), to)
		}
	}
}

func writeNeeds(step *value.Object, links []workflow.Link) {
	step.Delete("elseOf")
	var needs []any
	for _, l := range links {
		switch {
		case l.Kind == workflow.ByElse:
			step.Set("elseOf", l.From)
		case l.From == workflow.StartID:
			needs = append([]any{}, needs...) // Empty, but there.
		case l.Exit.Branch() != "":
			needs = append(needs, value.NewObject("step", l.From, "branch", l.Exit.Branch()))
		default:
			needs = append(needs, l.From)
		}
	}
	if step.Set("needs", needs); needs == nil {
		step.Delete("needs")
		step.Delete("runWhen")
	}
}

// spellOutCases keeps the cases of a switch that has them only as the keys of its routes.
func spellOutCases(step *value.Object) {
	block := step.Object(workflow.Switch.Name)
	if labels := step.Object(string(workflow.OnCase)).Without(workflow.DefaultCase).Keys(); block != nil && block.Get("cases") == nil && len(labels) > 0 {
		block.Set("cases", value.List(labels))
	}
}
