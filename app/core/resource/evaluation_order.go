package resource

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Guard is an approval, a condition, a switch or a step's if, with the steps that must stay behind it.
type Guard struct {
	// Step is the path of the guarding step.
	Step string
	// Ways lists the only ways of Step that may lead to the steps in Holds.
	Ways []workflow.Exit
	// Holds lists the paths of the steps that must stay behind Step.
	Holds []string
	// OnPath is set if there are ways around Step. The guard then has to hold only while the other steps go as they
	// do in the case.
	OnPath bool
}

var guardFields = []field.Field{
	{Name: "step", Required: true, Help: "Name an approval, a condition, a switch or a step with an if."},
	{
		Name: "ways", Kind: field.List, Item: &field.Field{}, Required: true,
		Help: "List the ways of it that may lead on, such as ifTrue.",
	},
	{
		Name: "holds", Kind: field.List, Item: &field.Field{}, Required: true,
		Help: "List the steps that must stay behind it.",
	},
	{
		Name: "onPath", Kind: field.Bool, Form: field.Form{Label: "Only on this case's path"},
		Help: "Other paths may go around it.",
	},
}

func newGuards(specs []*value.Object) []Guard {
	var guards []Guard
	for _, spec := range specs {
		g := Guard{Step: spec.Text("step"), Holds: spec.Texts("holds"), OnPath: spec.Bool("onPath")}
		for _, way := range spec.Texts("ways") {
			g.Ways = append(g.Ways, workflow.Exit(way))
		}
		guards = append(guards, g)
	}
	return guards
}

// Spec returns the guard as the spec of a case writes it.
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

// checkOrder warns of unknown steps in a case's after and guards. They are not errors, because these name steps that
// the case never runs, and those may well be removed.
func (cc caseChecker) checkOrder(c *Case, at problem.Path) {
	trial := newTrialChecker(cc.Known, cc.def)
	for _, path := range c.After.Keys() {
		trial.resolveStep(path, at.Key("after", path))
	}
	for i, g := range c.Guards {
		for _, path := range g.Holds {
			trial.resolveStep(path, at.Key("guards").Index(i))
		}
	}
	for _, p := range trial.All() {
		cc.Warnf(p.Path, "%s", p.Message)
	}
}

// renameInOrder renames the steps in the after and the guards of the case c, in place.
func (r *renames) renameInOrder(c *value.Object) {
	if c.Has("after") {
		c.Set("after", value.MapText(c.Get("after"), r.newPath))
	}
	var guards []any
	for _, guard := range c.Objects("guards") {
		renamed := guard.Without()
		renameTexts(renamed, "step", r.newPath)
		renameTexts(renamed, "holds", r.newPath)
		guards = append(guards, renamed)
	}
	if guards != nil {
		c.Set("guards", guards)
	}
}
