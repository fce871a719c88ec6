package workflow

import (
	"cmp"
	"maps"
	"slices"

	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/template"
	"millrace/app/value"
)

// compiler builds a Definition from as much of a spec as is valid, so that one
// mistake neither hides the next nor is reported twice.
type compiler struct {
	field.Checker
	def      *Definition
	settings *value.Object
	paths    map[*Step]problem.Path
	ids      []string
}

// Compile checks a spec and reports every problem to check. The Definition may
// be run only if none of them is an error.
func Compile(spec any, check field.Checker) *Definition {
	checked := check.Object(specFields, spec, nil)
	c := &compiler{
		Checker:  check,
		def:      &Definition{Spec: checked, Description: checked.Text("description"), Start: checked.Text("start"), byID: map[string]*Step{}},
		settings: field.WithDefaults(settingsFields, checked.Object("settings")),
		paths:    map[*Step]problem.Path{},
	}
	c.def.MaxSteps = int(c.settings.Float("maxSteps"))
	c.compileInputs(checked.Objects("inputs"))
	c.compileTriggers(checked.Object("triggers"))
	if steps := checked.List("steps"); len(steps) > MaxDeclaredSteps {
		c.Errorf(problem.Path{"steps"}, "has %d steps, and the limit is %d; split the workflow", len(steps), MaxDeclaredSteps)
	} else if checked.Has("steps") {
		c.compileSteps(steps)
		c.compileResult(checked.Get("result"))
		c.checkGraph()
	}
	return c.def
}

// Load compiles a spec that was valid when it was stored.
func Load(spec *value.Object) (*Definition, error) {
	var problems problem.List
	def := Compile(spec, field.Checker{List: &problems})
	return def, problems.Err("This version of the workflow is not valid in this version of Millrace. Correct it and save it again.")
}

func (c *compiler) compileInputs(inputs []*value.Object) {
	seen := map[string]bool{}
	for i, o := range inputs {
		at := problem.Path{"inputs"}.Index(i)
		in := compileInput(o, at, c.List)
		if seen[in.Name] {
			c.Errorf(at.Key("name"), "another input is already named %q", in.Name)
		} else if in.Name != "" {
			seen[in.Name] = true
			c.def.Inputs = append(c.def.Inputs, in)
		}
	}
}

func (c *compiler) compileTriggers(triggers *value.Object) {
	c.def.Triggers = Triggers{
		Manual:  field.WithDefaults(manualFields, triggers.Object("manual")).Bool("enabled"),
		Webhook: triggers.Object("webhook").Bool("enabled"),
	}
	if triggers.Object("schedule").Bool("enabled") {
		c.Errorf(problem.Path{"triggers", "schedule", "enabled"}, "this version of Millrace fires no schedules; set it to false, and start runs with `millrace start` from cron")
	}
}

// compileSteps also puts each step's canonical form back into steps.
func (c *compiler) compileSteps(steps []any) {
	if len(steps) == 0 {
		c.Errorf(problem.Path{"steps"}, "is empty; add at least one step")
	}
	for i, raw := range steps {
		at := problem.Path{"steps"}.Index(i)
		checked, stepType := c.checkStep(raw, at)
		steps[i] = checked
		s := c.compileStep(checked, stepType, at)
		c.def.Steps, c.paths[s] = append(c.def.Steps, s), at
		if first, taken := c.def.byID[s.ID]; taken {
			c.Errorf(at.Key("id"), "%s already has the id %q; give this step another", c.paths[first], s.ID)
		} else if s.ID != "" {
			c.def.byID[s.ID], c.ids = s, append(c.ids, s.ID)
		}
	}
}

// unknownType stands in for a type that was refused, so that the rest of its step is still checked.
var unknownType = &StepType{Branches: true}

func (c *compiler) checkStep(raw any, at problem.Path) (*value.Object, *StepType) {
	given, ok := raw.(*value.Object)
	if !ok {
		c.Errorf(at, "must be an object with an id and a type, not %s", value.Describe(raw))
		return nil, unknownType
	}
	typeField, _ := field.Find(stepFields, "type")
	name, _ := typeField.Convert(given.Get("type"))
	stepType := findStepType(value.Text(name))
	if stepType == nil {
		return c.Object(stepFields, given.Without(append(stepTypeNames(), given.Text("type"))...), at), unknownType
	}
	given = given.Without()
	for _, key := range given.Keys() {
		if _, inBlock := field.Find(stepType.Fields, key); inBlock && !slices.Contains(field.Names(stepFields), key) {
			c.Errorf(at.Key(key), "belongs inside the step's %q block; move it there", stepType.Name)
			given = moveInto(given, key, stepType.Name)
		}
	}
	if given.Get(stepType.Name) == nil {
		given.Set(stepType.Name, value.NewObject())
	}
	return c.Object(fieldsOf(stepType), given, at), stepType
}

func moveInto(o *value.Object, key, block string) *value.Object {
	inner, outer := o.Object(block).Without(), o.Without(key)
	inner.Set(key, o.Get(key))
	outer.Set(block, inner)
	return outer
}

func (c *compiler) compileStep(checked *value.Object, stepType *StepType, at problem.Path) *Step {
	o := field.WithDefaults(stepFields, checked)
	s := &Step{
		ID: o.Text("id"), Name: cmp.Or(o.Text("name"), o.Text("id")), Type: stepType,
		Routes:  map[Port]string{},
		Timeout: Seconds(o.Float("timeoutSeconds")),
		Block:   field.WithDefaults(stepType.Fields, o.Object(stepType.Name)),
	}
	s.Retry = newRetry(c.settings.Object("retry"), o.Object("retry"), s.HasSideEffects())
	for _, port := range Ports {
		if to := o.Text(string(port)); to != "" {
			s.Routes[port] = to
		}
	}
	if stepType == Approval && checked.Has("timeoutSeconds") && !o.Object(Approval.Name).Has("timeoutSeconds") {
		c.Warnf(at.Key("timeoutSeconds"), "doesn't limit the wait for a decision; approval.timeoutSeconds does")
	}
	c.compileBlock(s, at.Key(stepType.Name))
	return s
}

func (c *compiler) compileBlock(s *Step, at problem.Path) {
	if s.Type.prepare != nil {
		s.Type.prepare(s, at, c.List)
	}
	s.Templates = map[string]*template.Tree{}
	for _, f := range s.Type.Fields {
		if v, ok := s.Block.Lookup(f.Name); ok && f.Template {
			s.Templates[f.Name] = template.Compile(v, at.Key(f.Name), c.List)
		}
	}
	if s.Type.check != nil {
		s.Type.check(s, at, c.List)
	}
}

func (c *compiler) compileResult(result any) {
	if result == nil {
		return
	}
	defaults := field.WithDefaults(stepFields, nil)
	c.def.Result = &Step{
		ID: ResultID, Type: Transform, Timeout: Seconds(defaults.Float("timeoutSeconds")), Retry: newRetry(nil, nil, false),
		Templates: map[string]*template.Tree{"value": template.Compile(result, problem.Path{"result"}, c.List)},
	}
}

// refs lists a step's placeholders in a steady order.
func (s *Step) refs() []template.Ref {
	var refs []template.Ref
	for _, name := range slices.Sorted(maps.Keys(s.Templates)) {
		refs = append(refs, s.Templates[name].Refs...)
	}
	return refs
}
