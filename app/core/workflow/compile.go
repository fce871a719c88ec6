package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// compiler builds a Definition from as much of a spec as is valid, so that one
// mistake neither hides the next nor is reported twice.
type compiler struct {
	field.Checker
	// outer compiles the workflow that this inline workflow is written inside. It is nil at the top.
	outer *compiler
	// depth counts the outer compilers.
	depth int
	// stepCount counts the steps of the whole spec, inline workflows included.
	stepCount *int
	// stored is set for a version that has been saved. It must still load, so it skips checks that are newer than it may be.
	stored bool

	def *Definition
	// settings holds the spec's settings, with their defaults.
	settings *value.Object
	// paths says where each step stands in the spec.
	paths map[*Step]problem.Path
	// ids lists the valid ids of the steps, for suggestions.
	ids []string
	// hasBrokenEdge is set once a route, a need or an else has been refused.
	hasBrokenEdge bool
}

// Compile checks a spec and reports every problem to check. The Definition may
// be run only if none of them is an error.
func Compile(spec any, check field.Checker) *Definition {
	c := &compiler{Checker: check, stepCount: new(0)}
	return c.compile(spec)
}

// Load compiles a spec that was valid when it was stored. With an error, it still returns as much as it could compile.
func Load(spec *value.Object) (*Definition, error) {
	var problems problem.List
	c := &compiler{Checker: field.Checker{List: &problems}, stepCount: new(0), stored: true}
	def := c.compile(spec)
	const message = "This version of the workflow is not valid in this version of Millrace. Correct it and save it again."
	return def, problems.Err(message)
}

func (c *compiler) compile(spec any) *Definition {
	checked := c.Object(Fields, spec, nil)
	c.def = &Definition{
		Spec:        checked,
		Description: checked.Text("description"),
		Workspace:   newWorkspace(checked.Object("workspace")),
		byID:        map[string]*Step{},
	}
	c.paths = map[*Step]problem.Path{}
	c.compileSettings(checked.Object("settings"))
	c.compileVariables(checked.Object("variables"))
	c.def.Inputs = CompileInputs(checked.Objects("inputs"), problem.Path{"inputs"}, c.List)
	c.compileTriggers(checked.Object("triggers"))
	c.compileConcurrency(c.settings.Object("concurrency"))

	steps := checked.List("steps")
	*c.stepCount += len(steps)
	if *c.stepCount > MaxDeclaredSteps {
		const message = "makes %d steps in all, and the limit is %d; split the workflow"
		c.Errorf(problem.Path{"steps"}, message, *c.stepCount, MaxDeclaredSteps)
		return c.def
	}
	if len(steps) == 0 {
		if checked.Has("steps") {
			c.Errorf(problem.Path{"steps"}, "is empty; add at least one step")
		}
		return c.def
	}

	c.compileSteps(steps)
	c.compileResult(checked)
	reachable := c.checkGraph(field.Texts(checked.Get("start")))
	c.checkReferences(reachable)
	c.def.Secrets = secretsOf(c.def)
	c.linkRepeatedApprovals()
	c.checkClones()
	c.checkWorkspaceTTL()
	c.checkCallbackSteps()
	c.noteSensitiveSteps()
	return c.def
}

func (c *compiler) compileSettings(settings *value.Object) {
	c.settings = field.WithDefaults(settingsFields, settings)
	c.def.MaxSteps = int(c.settings.Float("maxSteps"))
	c.def.Timeout = Seconds(c.settings.Float("timeoutSeconds"))
	c.def.ErrorWorkflow = c.settings.Text("errorWorkflow")
	budget := settings.Object("budget")
	c.def.Budget = Budget{Tokens: int64(budget.Float("tokens")), USD: budget.Float("usd")}
}

// compileVariables lays the workflow's own variables over those of the workflow that it is written inside.
func (c *compiler) compileVariables(own *value.Object) {
	c.def.Variables = value.NewObject()
	if c.outer != nil {
		c.def.Variables = c.outer.def.Variables.Without()
	}
	for name, v := range own.All() {
		c.def.Variables.Set(name, v)
	}
}

// compileSteps adds the steps to the definition. It also replaces each element of steps with its canonical form.
func (c *compiler) compileSteps(steps []any) {
	for i, raw := range steps {
		at := problem.Path{"steps"}.Index(i)
		s := c.compileStep(raw, at)
		s.Index = i
		steps[i] = s.Spec
		c.def.Steps = append(c.def.Steps, s)
		c.paths[s] = at

		if first, taken := c.def.byID[s.ID]; taken {
			const message = "an earlier step (number %d) already has the id %q; give this one another"
			c.Errorf(at.Key("id"), message, first.Index+1, s.ID)
		} else if s.ID != "" {
			c.def.byID[s.ID] = s
			c.ids = append(c.ids, s.ID)
		}
	}
}

// ResultType is the type of Definition.Result. No spec can name it, so it is not in StepTypes.
// Its templates are the spec's own result and saveState.
var ResultType = &StepType{Name: "spec", Queue: QuickQueue, Pure: true}

func (c *compiler) compileResult(spec *value.Object) {
	templates := map[string]*template.Tree{}
	for _, name := range []string{"result", "saveState"} {
		if v := spec.Get(name); v != nil {
			templates[name] = template.Compile(v, problem.Path{name}, c.List)
		}
	}
	if len(templates) > 0 {
		c.def.Result = newStepOutsideGraph(ResultID, ResultType)
		c.def.Result.Templates = templates
	}
	c.def.UsesState = spec.Has("saveState")

	c.warnOfBarePaths(spec.Get("result"), problem.Path{"result"}, "is the result as plain text")
	c.warnOfBarePaths(spec.Get("saveState"), problem.Path{"saveState"}, "is saved as plain text")
	for _, key := range spec.Object("saveState").Keys() {
		at := problem.Path{"saveState", key}
		if !InputName.MatchString(key) {
			c.Errorf(at, "must be named with %s", InputName.Rule)
		} else if c.outer != nil {
			c.Errorf(at, "can't be saved by an inline workflow; give the value as its result, and save that in the outer one")
		}
	}
}

// newStepOutsideGraph returns a step with the default timeout and retry policy, which no route can lead to.
func newStepOutsideGraph(id string, stepType *StepType) *Step {
	return &Step{
		ID:      id,
		Type:    stepType,
		Timeout: Seconds(defaultTimeoutSeconds),
		Retry:   newRetry(nil, nil, false),
	}
}
