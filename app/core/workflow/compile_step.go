package workflow

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// unknownType stands in for a type that was refused, so that the rest of its step is still checked.
var unknownType = &StepType{}

func (c *compiler) compileStep(raw any, at problem.Path) *Step {
	checked, stepType := c.checkStep(raw, at)
	o := field.WithDefaults(stepFields, checked)
	s := &Step{
		ID: o.Text("id"), Name: cmp.Or(o.Text("name"), o.Text("id")), Type: stepType, Spec: checked,
		Routes: routesOf(o), Needs: needsOf(o), RunWhen: RunWhen(o.Text("runWhen")), ElseOf: o.Text("elseOf"),
		ContinueOnError: o.Bool("continueOnError"), Timeout: Seconds(o.Float("timeoutSeconds")),
		Block: field.WithDefaults(stepType.Fields, o.Object(stepType.Name)),
	}
	s.Retry = newRetry(c.settings.Object("retry"), o.Object("retry"), s.HasSideEffects())
	s.If = c.compileCondition(o.Get("if"), at.Key("if"))
	c.compileRepetition(s, o, at)
	c.compileBlock(s, at.Key(stepType.Name))
	c.compileSensitive(s, field.Texts(o.Get("sensitive")), at.Key("sensitive"))
	if stepType.Workspace && !c.hasWorkspace() {
		c.Errorf(at.Key("type"), "a %s step needs a workspace; add workspace: {} to the workflow", stepType.Name)
	}
	return s
}

func (c *compiler) hasWorkspace() bool {
	return c != nil && (c.def.Spec.Has("workspace") || c.outer.hasWorkspace())
}

func (c *compiler) checkStep(raw any, at problem.Path) (*value.Object, *StepType) {
	given, ok := raw.(*value.Object)
	if !ok {
		c.Errorf(at, "must be an object with an id and a type, not %s", value.Describe(raw))
		return nil, unknownType
	}
	stepType := FindStepType(strings.ToLower(strings.TrimSpace(given.Text("type"))))
	if stepType == nil {
		return c.Object(stepFields, given.Without(append(stepTypeNames(), given.Text("type"))...), at), unknownType
	}
	given = given.Without()
	for _, f := range stepType.Fields {
		if _, ambiguous := field.Find(stepFields, f.Name); given.Has(f.Name) && !ambiguous && f.Name != stepType.Name {
			c.Errorf(at.Key(f.Name), "belongs inside the step's %q block; move it there", stepType.Name)
			given = moveInto(given, f.Name, stepType.Name)
		}
	}
	if given.Get(stepType.Name) == nil {
		given.Set(stepType.Name, value.NewObject())
	}
	return c.Object(stepType.StepFields(), given, at), stepType
}

func moveInto(o *value.Object, key, block string) *value.Object {
	inner, outer := o.Object(block).Without(), o.Without(key)
	inner.Set(key, o.Get(key))
	outer.Set(block, inner)
	return outer
}

func routesOf(o *value.Object) (routes []Route) {
	add := func(port Port, label string, to any) {
		if ids := field.Texts(to); len(ids) > 0 {
			routes = append(routes, Route{port, label, ids})
		}
	}
	for _, port := range []Port{Next, IfTrue, IfFalse} {
		add(port, "", o.Get(string(port)))
	}
	for label, to := range o.Object(string(OnCase)).All() {
		add(OnCase, label, to)
	}
	add(OnError, "", o.Get(string(OnError)))
	return routes
}

func needsOf(o *value.Object) []Need {
	if !o.Has("needs") {
		return nil
	}
	needs := make([]Need, len(o.List("needs")))
	for i, need := range o.List("needs") {
		if long, ok := need.(*value.Object); ok {
			needs[i] = Need{long.Text("step"), long.Text("branch")}
		} else {
			needs[i].Step = value.Text(need)
		}
	}
	return needs
}

func (c *compiler) compileCondition(v any, at problem.Path) *template.Tree {
	switch v.(type) {
	case nil:
	case []any, *value.Object:
		c.Errorf(at, "must be a condition such as inputs.count > 5, not %s", value.Describe(v))
	default:
		return template.CompileCondition(v, at, c.List)
	}
	return nil
}

func (c *compiler) compileRepetition(s *Step, o *value.Object, at problem.Path) {
	if o.Has("loop") {
		loop := field.WithDefaults(loopFields, o.Object("loop"))
		s.Loop = &Loop{
			Until:     c.compileCondition(loop.Get("until"), at.Key("loop", "until")),
			MaxRounds: int(loop.Float("maxRounds")), Delay: Seconds(loop.Float("delaySeconds")),
		}
		if list := loop.Get("collect"); list != nil {
			s.Loop.Collect = c.compileList(list, at.Key("loop", "collect"), "output.body.items")
		}
	}
	if o.Has("maxFailures") {
		if s.MaxFailures = new(int(o.Float("maxFailures"))); o.Get("foreach") == nil || !s.ContinueOnError {
			c.Errorf(at.Key("maxFailures"), "counts the items that fail, so it needs foreach and continueOnError: true; add those, or remove it")
		}
	}
	items := o.Get("foreach")
	if items == nil {
		if o.Has("concurrency") {
			c.Errorf(at.Key("concurrency"), "is about the items of a foreach, and this step has none; add foreach, or remove it")
		}
		return
	}
	s.Foreach = c.compileList(items, at.Key("foreach"), "inputs.rows")
	usual := 8
	if s.Type.Workspace {
		usual = 1 // The items would share one folder.
	}
	s.Concurrency = cmp.Or(int(o.Float("concurrency")), usual)
}

func (c *compiler) compileList(items any, at problem.Path, example string) *template.Tree {
	if text, ok := items.(string); ok {
		items = strings.TrimSpace(text) // A YAML block ends in a line break.
	}
	tree := template.Compile(items, at, c.List)
	if list, isList := items.([]any); len(list) > MaxItems {
		c.Errorf(at, "has %d items, and the limit is %d", len(list), MaxItems)
	} else if text := tree.Template(); !isList && (text == nil || !text.IsWhole()) {
		c.Errorf(at, `must be a list, or one placeholder that gives a list, such as "{{ %s }}"`, example)
	}
	return tree
}

func (c *compiler) compileBlock(s *Step, at problem.Path) {
	s.Templates = map[string]*template.Tree{}
	for _, f := range s.Type.Fields {
		switch v, given := s.Block.Lookup(f.Name); {
		case given && f.Condition:
			if condition := c.compileCondition(v, at.Key(f.Name)); condition != nil {
				s.Templates[f.Name] = condition
			}
		case given && f.Template:
			s.Templates[f.Name] = template.Compile(v, at.Key(f.Name), c.List)
		}
	}
	if s.Type.check != nil && s.Spec.Has(s.Type.Name) {
		s.Type.check(c, s, at)
	}
}

// exactlyOne reports a block that has both of two fields, or neither.
func (c *compiler) exactlyOne(s *Step, at problem.Path, a, b string) {
	given := slices.DeleteFunc([]string{a, b}, func(name string) bool { return !s.Block.Has(name) })
	if len(given) == 2 {
		c.Errorf(at.Key(b), "can't stand beside %s; keep one", a)
	} else if len(given) == 0 {
		c.Errorf(at, "needs either %s or %s", a, b)
	}
}
