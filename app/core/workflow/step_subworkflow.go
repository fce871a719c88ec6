package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
)

// Subworkflow runs another workflow as a child, and waits for it.
var Subworkflow = &StepType{
	Name: "subworkflow", Label: "Subworkflow", Icon: "workflow", Queue: QuickQueue,
	About: "Runs another workflow, and waits for it.", Gist: []string{"workflow"},
	Fields: []field.Field{
		{Name: "workflow", Ref: workflowKind, Template: true, Form: field.Form{Applies: field.When("inline", "")}, Help: "The name of a saved workflow."},
		{Name: "inline", Kind: field.Any, Form: field.Form{Group: field.Drawn}, Help: "Or a spec, written here."},
		{Name: "inputs", Kind: field.Map, Item: anything, Template: true, Help: "The child's inputs."},
	},
	output: gives(field.Field{Name: "runId"}, field.Field{Name: "status"}, field.Field{Name: "result", Kind: field.Any}, field.Field{Name: "outputs", Kind: field.Map}),
}

// Compiling an inline workflow reads StepTypes, so this can't be part of their initialization.
func init() { Subworkflow.check = compileInline }

func compileInline(c *compiler, s *Step, at problem.Path) {
	if c.exactlyOne(s, at, "workflow", "inline"); !s.Block.Has("inline") {
		return
	}
	if c.depth == MaxDepth {
		c.Errorf(at.Key("inline"), "nests subworkflows deeper than the limit of %d", MaxDepth)
		return
	}
	inner := &compiler{Checker: c.Checker, outer: c, depth: c.depth + 1, declared: c.declared}
	inner.List = &problem.List{}
	s.Inline = inner.compile(s.Block.Get("inline"))
	s.Spec.Object("subworkflow").Set("inline", s.Inline.Spec)
	for _, p := range inner.All() {
		p.Path = at.Key("inline").Key(p.Path...)
		c.Add(p)
	}
	given, declared := s.Block.Object("inputs"), s.Inline.InputNames()
	for name := range given.All() {
		if !slices.Contains(declared, name) {
			c.Warnf(at.Key("inputs", name), "is dropped, because the inline workflow declares no such input%s", problem.Suggest(name, declared))
		}
	}
	if s.Foreach != nil && !s.Spec.Has("concurrency") && s.UsesWorkspace() {
		s.Concurrency = 1
	}
}
