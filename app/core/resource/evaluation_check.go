package resource

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// What an expectation may read: its roots, and the members of a step and of the run.
var (
	expectedRoots = []string{"steps", "result", "inputs", "run", "saved", "vars"}
	expectedOf    = map[string][]string{"steps": {"status", "output", "error", "input"}, "run": {"status", "error"}}
)

func casePath(i int) problem.Path { return problem.Path{"cases"}.Index(i) }

// examiner holds cases to their workflow. def is nil if that isn't known.
type examiner struct {
	field.Checker
	def *workflow.Definition
}

func checkEvaluation(raw any, check field.Checker) *value.Object {
	spec := check.Object(evaluationFields, raw, nil)
	if count := len(spec.List("cases")); spec.Has("cases") && (count == 0 || count > MaxCases) {
		check.Errorf(problem.Path{"cases"}, "must have from 1 to %d cases", MaxCases)
		return spec
	}
	defs, named := examiner{Checker: check}.find(spec.Text("workflow")), map[string]bool{}
	againstAny(check, defs, func(x examiner) { x.checkLive(spec, nil) })
	for i, c := range newEvaluation(spec, check.List).Cases {
		if named[c.Name] && c.Name != "" {
			check.Errorf(casePath(i).Key("name"), "another case is already named %q", c.Name)
		}
		if given := spec.Objects("cases")[i]; given != nil {
			named[c.Name] = true
			againstAny(check, defs, func(x examiner) {
				x.checkCase(c, casePath(i))
				x.checkLive(given, casePath(i))
			})
		}
	}
	return spec
}

// againstAny reports the problems with the first of some versions, unless there are none with another.
func againstAny(check field.Checker, defs []*workflow.Definition, examine func(examiner)) {
	for _, def := range defs[1:] {
		x := examiner{field.Checker{List: &problem.List{}, Known: check.Known}, def}
		if examine(x); !x.Failed() {
			return
		}
	}
	examine(examiner{check, defs[0]})
}

// find has at least one definition, which is nil if none is known.
func (x examiner) find(name string) (defs []*workflow.Definition) {
	if x.Workflow != nil && name != "" {
		for _, spec := range x.Workflow(name) {
			def, _ := workflow.Load(spec) // Its own problems are reported with it.
			defs = append(defs, def)
		}
	}
	return append(defs, nil)[:max(len(defs), 1)]
}

func (x examiner) checkCase(c *Case, at problem.Path) {
	compares := c.Result != "" || c.Saved != "" || c.Sent.Len()+c.After.Len()+len(c.Guards) > 0
	if c.Expect == nil && !compares && strings.TrimSpace(c.Judge) == "" {
		x.Errorf(at, "must have an expectation, a result or a judge; without one it would test nothing")
	}
	for i, e := range c.Expect {
		if len(e.Refs) == 0 && !x.Failed() {
			x.Errorf(at.Key("expect").Index(i), "reads nothing of the run, so it would always come out the same; write it like result.total == 12")
		}
		for _, ref := range e.Refs {
			x.checkRead(ref)
		}
	}
	x.checkMocks(c.mocks, "", at.Key("mocks"))
	for path, sent := range c.Sent.All() {
		x.checkSent(path, sent, at.Key("sent", path))
	}
	x.checkOrder(c, at)
	if x.def != nil {
		x.checkInputs(c, at)
	}
}

func (x examiner) checkSent(path string, sent any, at problem.Path) {
	switch sent.(type) {
	case *value.Object:
		x.ownStep(path, at)
	case []any:
		x.stepAt(path, at)
	default:
		x.Errorf(at, "must be an object with some of the step's fields, or a list of its calls, not %s", value.Describe(sent))
	}
}

func (x examiner) checkInputs(c *Case, at problem.Path) {
	for _, name := range c.inputs.Without(x.def.InputNames()...).Keys() {
		x.Errorf(at.Key("inputs", name), "the workflow declares no input %q%s", name, problem.Suggest(name, x.def.InputNames()))
	}
	_, err := x.def.Bind(c.Inputs(x.def))
	if refusal, refused := errors.AsType[*problem.Error](err); refused {
		for _, p := range refusal.Problems {
			x.Errorf(at.Key(p.Path...), "%s", p.Message)
		}
	}
}

func (x examiner) checkRead(ref template.Ref) {
	root, members := ref.Path[0], ref.Path[1:]
	if !slices.Contains(expectedRoots, root) {
		x.Errorf(ref.At, "can't read %q%s", root, problem.Suggest(root, expectedRoots))
	}
	if root == "steps" && len(members) > 0 {
		x.ownStep(members[0], ref.At)
		members = members[1:]
	}
	if known := expectedOf[root]; known != nil && len(members) > 0 && !slices.Contains(known, members[0]) {
		x.Errorf(ref.At, "can't read %q there%s", members[0], problem.Suggest(members[0], known))
	}
}

func (x examiner) ownStep(id string, at problem.Path) {
	if parent, _, below := strings.Cut(id, "/"); below {
		x.Errorf(at, "can't see into a child run; read what it gave, in the output of %q", parent)
	} else {
		x.stepAt(id, at)
	}
}

func (x examiner) checkLive(o *value.Object, at problem.Path) {
	for _, path := range field.Texts(o.Get("live")) {
		x.stepAt(path, at.Key("live"))
	}
}

// stepAt reports a path that leads to no step. It is nil also where only a run can tell, as below an agent.
func (x examiner) stepAt(path string, at problem.Path) (s *workflow.Step) {
	def := x.def
	for id := range strings.SplitSeq(path, "/") {
		if s != nil && s.Type != workflow.Subworkflow && !s.Type.UsesModel && s.CalledAsTool() == "" {
			x.Errorf(at, "the step %q starts no child run, so there is no step below it", s.ID)
			return nil
		} else if def == nil {
			return nil
		}
		if s = def.Step(id); s == nil || s == def.Result {
			x.Errorf(at, "the workflow has no step %q%s", id, problem.Suggest(id, def.StepIDs()))
			return nil
		}
		def = cmp.Or(s.Inline, x.find(cmp.Or(s.Block.Text("workflow"), s.CalledAsTool()))[0])
	}
	return s
}
