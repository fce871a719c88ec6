package draft

import (
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// routePorts lists the fields of a step that hold its routes.
var routePorts = []workflow.Port{workflow.Next, workflow.IfTrue, workflow.IfFalse, workflow.OnCase, workflow.OnError}

// linksByStep groups links by the step that they are written in: a route in its start, a need or an else in its end.
type linksByStep struct{ routes, needs map[string][]workflow.Link }

func groupByStep(links []workflow.Link) linksByStep {
	grouped := linksByStep{routes: map[string][]workflow.Link{}, needs: map[string][]workflow.Link{}}
	for _, l := range links {
		if l.Kind == workflow.ByRoute {
			grouped.routes[l.From] = append(grouped.routes[l.From], l)
		} else {
			grouped.needs[l.To] = append(grouped.needs[l.To], l)
		}
	}
	return grouped
}

// write puts the links into the spec. It touches only the steps whose links have changed.
func (le *linkEditor) write() {
	before, after := groupByStep(le.original), groupByStep(le.links)
	for _, step := range le.spec.Objects("steps") {
		id := idOf(step)
		if !slices.Equal(before.routes[id], after.routes[id]) {
			declareCases(step)
			writeRoutes(step, after.routes[id])
		}
		if !slices.Equal(before.needs[id], after.needs[id]) {
			writeNeeds(step, after.needs[id])
		}
	}
	le.writeStart(endsOf(before.routes[workflow.StartID]), endsOf(after.routes[workflow.StartID]))
}

func endsOf(links []workflow.Link) []string {
	var ids []string
	for _, l := range links {
		ids = append(ids, l.To)
	}
	return ids
}

// writeStart updates the spec's start. A spec without one begins at every step that nothing leads to,
// so it gets one as soon as that would also begin a step that is merely unconnected.
func (le *linkEditor) writeStart(before, after []string) {
	unchanged := slices.Equal(before, after)
	if le.spec.Get("start") == nil {
		unchanged = slices.Equal(le.impliedStarts(), slices.Sorted(slices.Values(after)))
	}
	if unchanged {
		return
	}
	le.spec.Set("start", oneOrList(after))
	sortMembers(workflow.Fields, le.spec)
}

// impliedStarts returns, sorted, the steps that have no needs and that no other step leads to.
func (le *linkEditor) impliedStarts() []string {
	hasWayIn := map[string]bool{}
	for _, l := range le.links {
		if l.From != workflow.StartID || l.Kind != workflow.ByRoute {
			hasWayIn[l.To] = true
		}
	}
	var ids []string
	for _, step := range le.spec.Objects("steps") {
		if !hasWayIn[idOf(step)] {
			ids = append(ids, idOf(step))
		}
	}
	slices.Sort(ids)
	return ids
}

func oneOrList(ids []string) any {
	if len(ids) == 1 {
		return ids[0]
	}
	return value.List(ids)
}

// writeRoutes replaces all of a step's routes.
func writeRoutes(step *value.Object, routes []workflow.Link) {
	for _, port := range routePorts {
		step.Delete(string(port))
	}
	cases := value.NewObject()
	for _, route := range routes {
		to := oneOrList(endsOf(filter(routes, func(l workflow.Link) bool { return l.Exit == route.Exit })))
		if label, isCase := route.Exit.Case(); isCase {
			cases.Set(label, to)
			step.Set(string(workflow.OnCase), cases)
		} else {
			step.Set(string(route.Exit), to)
		}
	}
}

// writeNeeds replaces a step's needs and its else. A need on the start is written as an empty list of needs.
func writeNeeds(step *value.Object, links []workflow.Link) {
	step.Delete("elseOf")
	needs := []any{}
	for _, l := range links {
		switch {
		case l.Kind == workflow.ByElse:
			step.Set("elseOf", l.From)
		case l.From == workflow.StartID:
			continue
		case l.Exit.Branch() != "":
			needs = append(needs, value.NewObject("step", l.From, "branch", l.Exit.Branch()))
		default:
			needs = append(needs, l.From)
		}
	}
	if containsKind(links, workflow.ByNeed) {
		step.Set("needs", needs)
		return
	}
	step.Delete("needs")
	step.Delete("runWhen")
}

// declareCases lists the cases of a switch that has them only as the keys of its routes, so that they outlast those.
func declareCases(step *value.Object) {
	block := step.Object(workflow.Switch.Name)
	if block == nil || block.Get("cases") != nil {
		return
	}
	labels := step.Object(string(workflow.OnCase)).Without(workflow.DefaultCase).Keys()
	if len(labels) > 0 {
		block.Set("cases", value.List(labels))
	}
}
