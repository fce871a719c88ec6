package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
)

// Subworkflow runs another workflow as a child, and waits for it.
var Subworkflow = &StepType{
	Name:               "subworkflow",
	Label:              "Subworkflow",
	Icon:               "workflow",
	About:              "Runs another workflow, and waits for it.",
	Fields:             subworkflowFields,
	SummaryFields:      []string{"workflow"},
	ArgumentFields:     []string{"inputs"},
	Queue:              QuickQueue,
	OptInRetry:         true,
	RunsWorkflow:       true,
	UsesUnnamedSecrets: true,
	output: objectOutput(
		field.Field{Name: "runId"},
		field.Field{Name: "status"},
		field.Field{Name: "result", Kind: field.Any},
		field.Field{Name: "outputs", Kind: field.Map},
	),
}

// Compiling an inline workflow reads StepTypes, so setting check above would be an initialization cycle.
func init() { Subworkflow.check = checkSubworkflow }

var subworkflowFields = []field.Field{
	{
		Name:     "workflow",
		Ref:      workflowKind,
		Template: true,
		Help:     "The name of a saved workflow.",
		Form:     field.Form{Applies: field.When("inline", "")},
	},
	{
		Name: "inline",
		Kind: field.Any,
		Help: "Or a spec, written here.",
		Form: field.Form{Group: field.OnCanvas},
	},
	{
		Name:     "inputs",
		Kind:     field.Map,
		Item:     anything,
		Template: true,
		Help:     "The child's inputs.",
	},
}

func checkSubworkflow(c *compiler, s *Step, at problem.Path) {
	c.checkExactlyOne(s, at, "workflow", "inline")
	if !s.Block.Has("inline") {
		return
	}
	if c.depth == MaxDepth {
		c.Errorf(at.Key("inline"), "nests subworkflows deeper than the limit of %d", MaxDepth)
		return
	}
	s.Inline = c.compileInline(s.Block.Get("inline"), at.Key("inline"))
	s.Spec.Object("subworkflow").Set("inline", s.Inline.Spec)

	declared := s.Inline.InputNames()
	for name := range s.Block.Object("inputs").All() {
		if !slices.Contains(declared, name) {
			hint := problem.Suggest(name, declared)
			c.Warnf(at.Key("inputs", name), "is dropped, because the inline workflow declares no such input%s", hint)
		}
	}
	if s.Foreach != nil && !s.Spec.Has("concurrency") && s.UsesWorkspace() {
		s.Concurrency = 1 // The items would share one folder.
	}
}

// compileInline compiles a spec that is written inside a step, and reports its problems below the given path.
func (c *compiler) compileInline(spec any, at problem.Path) *Definition {
	inner := &compiler{Checker: c.Checker, outer: c, depth: c.depth + 1, stepCount: c.stepCount}
	inner.List = &problem.List{}
	def := inner.compile(spec)
	for _, p := range inner.All() {
		p.Path = at.Key(p.Path...)
		c.Add(p)
	}
	return def
}
