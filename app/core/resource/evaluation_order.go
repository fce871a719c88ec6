package resource

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Guard is an approval, a condition, a switch or a step's if, with the steps that must stay behind it.
type Guard struct {
	// Step is a path, and so is each of Holds.
	Step string
	// Ways lists the only ways of Step that may lead to the steps in Holds.
	Ways  []workflow.Exit
	Holds []string
	// OnPath is set if there are ways around Step. It then has to hold only while the other steps go as they do in the case.
	OnPath bool
}

var stepPaths = &field.Field{Kind: field.List, Item: &field.Field{}}

var guardFields = []field.Field{
	{Name: "step", Required: true, Help: "Name an approval, a condition, a switch or a step with an if."},
	{Name: "ways", Kind: field.List, Item: &field.Field{}, Required: true, Help: "List the ways of it that may lead on, such as ifTrue."},
	{Name: "holds", Kind: field.List, Item: &field.Field{}, Required: true, Help: "List the steps that must stay behind it."},
	{Name: "onPath", Kind: field.Bool, Form: field.Form{Label: "Only on this case's path"}, Help: "Other paths may go around it."},
}

func newGuards(specs []*value.Object) (guards []Guard) {
	for _, spec := range specs {
		g := Guard{Step: spec.Text("step"), Holds: spec.Texts("holds"), OnPath: spec.Bool("onPath")}
		for _, way := range spec.Texts("ways") {
			g.Ways = append(g.Ways, workflow.Exit(way))
		}
		guards = append(guards, g)
	}
	return guards
}

// Spec is the guard as a case has it.
func (g Guard) Spec() *value.Object {
	var ways []any
	for _, way := range g.Ways {
		ways = append(ways, string(way))
	}
	spec := value.NewObject("step", g.Step, "ways", ways, "holds", value.List(g.Holds))
	if g.OnPath {
		spec.Set("onPath", true)
	}
	return spec
}

// checkOrder only warns, since a case names steps off its own path here, and those may well be removed.
func (x examiner) checkOrder(c *Case, at problem.Path) {
	unknown := examiner{Checker: field.Checker{List: &problem.List{}, Known: x.Known}, def: x.def}
	for _, path := range c.After.Keys() {
		unknown.stepAt(path, at.Key("after", path))
	}
	for i, g := range c.Guards {
		for _, path := range g.Holds {
			unknown.stepAt(path, at.Key("guards").Index(i))
		}
	}
	for _, p := range unknown.All() {
		x.Warnf(p.Path, "%s", p.Message)
	}
}

// renameInOrder changes the members of c that say in which order its steps come.
func (r *renames) renameInOrder(c *value.Object) {
	if c.Has("after") {
		c.Set("after", value.MapText(c.Get("after"), r.path))
	}
	var guards []any
	for _, guard := range c.Objects("guards") {
		renamed := guard.Without()
		renameTexts(renamed, "step", r.path)
		renameTexts(renamed, "holds", r.path)
		guards = append(guards, renamed)
	}
	if guards != nil {
		c.Set("guards", guards)
	}
}
