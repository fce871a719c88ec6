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
	// outer compiles the workflow that this one is written inside.
	outer *compiler
	depth int
	// declared counts the steps of the whole spec, inline workflows included.
	declared *int
	// stored is set for a version that has been saved. It is spared the checks that were added after a release.
	stored bool

	def        *Definition
	settings   *value.Object
	paths      map[*Step]problem.Path
	ids        []string
	brokenEdge bool
}

// Compile checks a spec and reports every problem to check. The Definition may
// be run only if none of them is an error.
func Compile(spec any, check field.Checker) *Definition {
	return (&compiler{Checker: check, declared: new(0)}).compile(spec)
}

// Load compiles a spec that was valid when it was stored.
func Load(spec *value.Object) (*Definition, error) {
	var problems problem.List
	c := &compiler{Checker: field.Checker{List: &problems}, declared: new(0), stored: true}
	def := c.compile(spec)
	return def, problems.Err("This version of the workflow is not valid in this version of Millrace. Correct it and save it again.")
}

func (c *compiler) compile(spec any) *Definition {
	checked := c.Object(Fields, spec, nil)
	c.def = &Definition{Spec: checked, Description: checked.Text("description"), Workspace: newWorkspace(checked.Object("workspace")), byID: map[string]*Step{}}
	c.paths = map[*Step]problem.Path{}
	c.compileSettings(checked.Object("settings"))
	c.compileVariables(checked.Object("variables"))
	c.def.Inputs = CompileInputs(checked.Objects("inputs"), problem.Path{"inputs"}, c.List)
	c.compileTriggers(checked.Object("triggers"))
	c.compileConcurrency(c.settings.Object("concurrency"))
	steps := checked.List("steps")
	switch *c.declared += len(steps); {
	case *c.declared > MaxDeclaredSteps:
		c.Errorf(problem.Path{"steps"}, "makes %d steps in all, and the limit is %d; split the workflow", *c.declared, MaxDeclaredSteps)
	case len(steps) > 0:
		c.compileSteps(steps)
		c.compileEnding(checked)
		c.checkReferences(c.checkGraph(field.Texts(checked.Get("start"))))
		c.checkClones()
		c.checkWorkspaceLife()
		c.checkWaits()
		c.findGuarded()
	case checked.Has("steps"):
		c.Errorf(problem.Path{"steps"}, "is empty; add at least one step")
	}
	return c.def
}

func (c *compiler) compileSettings(settings *value.Object) {
	c.settings = field.WithDefaults(settingsFields, settings)
	c.def.MaxSteps = int(c.settings.Float("maxSteps"))
	c.def.Timeout, c.def.ErrorWorkflow = Seconds(c.settings.Float("timeoutSeconds")), c.settings.Text("errorWorkflow")
	c.def.Budget = Budget{Tokens: int64(settings.Object("budget").Float("tokens")), USD: settings.Object("budget").Float("usd")}
}

func (c *compiler) compileVariables(own *value.Object) {
	c.def.Variables = value.NewObject()
	if c.outer != nil {
		c.def.Variables = c.outer.def.Variables.Without()
	}
	for name, v := range own.All() {
		c.def.Variables.Set(name, v)
	}
}

// compileSteps also puts each step's canonical form back into steps.
func (c *compiler) compileSteps(steps []any) {
	for i, raw := range steps {
		at := problem.Path{"steps"}.Index(i)
		s := c.compileStep(raw, at)
		s.Index, steps[i] = i, s.Spec
		c.def.Steps, c.paths[s] = append(c.def.Steps, s), at
		if first, taken := c.def.byID[s.ID]; taken {
			c.Errorf(at.Key("id"), "an earlier step (number %d) already has the id %q; give this one another", first.Index+1, s.ID)
		} else if s.ID != "" {
			c.def.byID[s.ID], c.ids = s, append(c.ids, s.ID)
		}
	}
}

// Ending is the type of Definition.Result. Its fields are the spec's own.
var Ending = &StepType{Name: "spec", Queue: QuickQueue, Pure: true}

func (c *compiler) compileEnding(spec *value.Object) {
	for _, name := range []string{"result", "saveState"} {
		if v := spec.Get(name); v != nil {
			if c.def.Result == nil {
				c.def.Result = outsideGraph(ResultID, Ending)
				c.def.Result.Templates = map[string]*template.Tree{}
			}
			c.def.Result.Templates[name] = template.Compile(v, problem.Path{name}, c.List)
		}
	}
	c.def.UsesState = spec.Has("saveState")
	c.warnOfBarePaths(spec.Get("result"), problem.Path{"result"}, "is the result as plain text")
	c.warnOfBarePaths(spec.Get("saveState"), problem.Path{"saveState"}, "is saved as plain text")
	for _, key := range spec.Object("saveState").Keys() {
		if !InputName.MatchString(key) {
			c.Errorf(problem.Path{"saveState", key}, "must be named with %s", InputName.Rule)
		} else if c.outer != nil {
			c.Errorf(problem.Path{"saveState", key}, "can't be saved by an inline workflow; give the value as its result, and save that in the outer one")
		}
	}
}

func outsideGraph(id string, stepType *StepType) *Step {
	return &Step{ID: id, Type: stepType, Timeout: Seconds(field.WithDefaults(stepFields, nil).Float("timeoutSeconds")), Retry: newRetry(nil, nil, false)}
}
