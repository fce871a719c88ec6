package resource

import (
	"errors"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

var (
	// expectationRoots lists the names that an expectation may begin with.
	expectationRoots = []string{"steps", "result", "inputs", "run", "saved", "vars"}
	// expectationMembers lists what an expectation may read of a step and of the run.
	expectationMembers = map[string][]string{
		"steps": {"status", "output", "error", "input"},
		"run":   {"status", "error"},
	}
)

// caseChecker checks cases against one version of their workflow.
type caseChecker struct {
	field.Checker
	// def is nil if the workflow isn't known.
	def *workflow.Definition
}

func checkEvaluation(r *Resource, check field.Checker) {
	caseSpecs := r.Spec.Objects("cases")
	if count := len(caseSpecs); r.Spec.Has("cases") && (count == 0 || count > MaxCases) {
		check.Errorf(problem.Path{"cases"}, "must have from 1 to %d cases", MaxCases)
		return
	}
	versions := workflowVersions(check.Known, r.Spec.Text("workflow"))
	checkAgainstAny(check, versions, func(cc caseChecker) { cc.checkLive(r.Spec, nil) })

	isTaken := map[string]bool{}
	for i, c := range newEvaluation(r.Spec, check.List).Cases {
		if caseSpecs[i] == nil { // It is not an object, which has been reported.
			continue
		}
		at := casePath(i)
		if isTaken[c.Name] && c.Name != "" {
			check.Errorf(at.Key("name"), "another case is already named %q", c.Name)
		}
		isTaken[c.Name] = true
		checkAgainstAny(check, versions, func(cc caseChecker) {
			cc.checkCase(c, at)
			cc.checkLive(caseSpecs[i], at)
		})
	}
}

// checkAgainstAny accepts what is valid for any of the versions of a workflow. Otherwise it reports the problems
// with the first version.
func checkAgainstAny(check field.Checker, versions []*workflow.Definition, run func(caseChecker)) {
	if len(versions) == 0 {
		run(caseChecker{Checker: check})
		return
	}
	for _, def := range versions[1:] {
		trial := newTrialChecker(check.Known, def)
		run(trial)
		if !trial.Failed() {
			return
		}
	}
	run(caseChecker{Checker: check, def: versions[0]})
}

// newTrialChecker returns a checker that collects its problems in a list of its own.
func newTrialChecker(known field.Known, def *workflow.Definition) caseChecker {
	return caseChecker{Checker: field.Checker{List: &problem.List{}, Known: known}, def: def}
}

// workflowVersions returns the latest version of a workflow and then the one that runs, or none if it isn't known.
func workflowVersions(known field.Known, name string) []*workflow.Definition {
	if known.Workflow == nil || name == "" {
		return nil
	}
	var versions []*workflow.Definition
	for _, spec := range known.Workflow(name) {
		def, _ := workflow.Load(spec) // The workflow's own problems are reported with the workflow.
		versions = append(versions, def)
	}
	return versions
}

func (cc caseChecker) checkCase(c *Case, at problem.Path) {
	if !c.testsSomething() {
		cc.Errorf(at, "must have an expectation, a result or a judge; without one it would test nothing")
	}
	for i, e := range c.Expect {
		if len(e.Refs) == 0 && !cc.Failed() {
			cc.Errorf(at.Key("expect").Index(i),
				"reads nothing of the run, so it would always come out the same; write it like result.total == 12")
		}
		for _, ref := range e.Refs {
			cc.checkRead(ref)
		}
	}
	cc.checkMocks(c.mocks, "", at.Key("mocks"))
	for path, sent := range c.Sent.All() {
		cc.checkSent(path, sent, at.Key("sent", path))
	}
	cc.checkOrder(c, at)
	if cc.def != nil {
		cc.checkInputs(c, at)
	}
}

func (c *Case) testsSomething() bool {
	comparesData := c.Result != "" || c.Saved != "" || c.Sent.Len() > 0
	comparesOrder := c.After.Len() > 0 || len(c.Guards) > 0
	return comparesData || comparesOrder || len(c.Expect) > 0 || strings.TrimSpace(c.Judge) != ""
}

func (cc caseChecker) checkSent(path string, sent any, at problem.Path) {
	switch sent.(type) {
	case *value.Object:
		cc.checkOwnStep(path, at)
	case []any:
		cc.resolveStep(path, at)
	default:
		cc.Errorf(at, "must be an object with some of the step's fields, or a list of its calls, not %s", value.Describe(sent))
	}
}

func (cc caseChecker) checkInputs(c *Case, at problem.Path) {
	declared := cc.def.InputNames()
	for _, name := range c.inputs.Without(declared...).Keys() {
		cc.Errorf(at.Key("inputs", name), "the workflow declares no input %q%s", name, problem.Suggest(name, declared))
	}
	_, err := cc.def.Bind(c.Inputs(cc.def))
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		for _, p := range refusal.Problems {
			cc.Errorf(at.Key(p.Path...), "%s", p.Message)
		}
	}
}

// checkRead checks one path that an expectation reads.
func (cc caseChecker) checkRead(ref template.Ref) {
	root, members := ref.Path[0], ref.Path[1:]
	if !slices.Contains(expectationRoots, root) {
		cc.Errorf(ref.At, "can't read %q%s", root, problem.Suggest(root, expectationRoots))
	}
	if root == "steps" && len(members) > 0 {
		cc.checkOwnStep(members[0], ref.At)
		members = members[1:]
	}
	allowed := expectationMembers[root]
	if allowed != nil && len(members) > 0 && !slices.Contains(allowed, members[0]) {
		cc.Errorf(ref.At, "can't read %q there%s", members[0], problem.Suggest(members[0], allowed))
	}
}

// checkOwnStep accepts only a step of the tested workflow itself, and none of a child run.
func (cc caseChecker) checkOwnStep(id string, at problem.Path) {
	if parent, _, isNested := strings.Cut(id, "/"); isNested {
		cc.Errorf(at, "can't see into a child run; read what it gave, in the output of %q", parent)
		return
	}
	cc.resolveStep(id, at)
}

// checkLive checks the list of live steps of an evaluation or of one case.
func (cc caseChecker) checkLive(spec *value.Object, at problem.Path) {
	for _, path := range field.Texts(spec.Get("live")) {
		cc.resolveStep(path, at.Key("live"))
	}
}

// resolveStep returns the step at a path, and reports a path that leads to none. It returns nil without a report
// where only a run can tell which step is meant, as below an agent.
func (cc caseChecker) resolveStep(path string, at problem.Path) *workflow.Step {
	var step *workflow.Step
	def := cc.def
	for id := range strings.SplitSeq(path, "/") {
		if step != nil && !step.MayStartChild() {
			cc.Errorf(at, "the step %q starts no child run, so there is no step below it", step.ID)
			return nil
		}
		if def == nil {
			return nil
		}
		step = def.Step(id)
		if step == nil || step == def.Result {
			cc.Errorf(at, "the workflow has no step %q%s", id, problem.Suggest(id, def.StepIDs()))
			return nil
		}
		def = cc.childWorkflow(step)
	}
	return step
}

// childWorkflow returns the workflow that a step runs as its child, or nil if that isn't known.
func (cc caseChecker) childWorkflow(s *workflow.Step) *workflow.Definition {
	if s.Inline != nil {
		return s.Inline
	}
	if versions := workflowVersions(cc.Known, s.CalledWorkflow()); len(versions) > 0 {
		return versions[0]
	}
	return nil
}
