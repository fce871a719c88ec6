package workflow

import (
	"slices"
	"strings"

	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/template"
)

var (
	roots      = []string{"inputs", "steps", "run"}
	runKeys    = []string{"id", "workflowId", "workflow", "url"}
	recordKeys = []string{"output", "error", "status"}
)

// referenceChecker checks what placeholders name, and notes it in each step's Reads.
type referenceChecker struct {
	*compiler
	reachable  map[string]bool
	downstream map[string]map[string]bool
}

func (c referenceChecker) checkStep(s *Step) {
	for _, ref := range s.refs() {
		switch root := ref.Path[0]; root {
		case "inputs", "input":
			s.Reads.Inputs = true
			c.checkKey(ref, c.def.InputNames(), "the workflow declares no input %q%s")
		case "steps", "tasks":
			c.checkStepReference(s, ref)
		case "run":
			c.checkKey(ref, runKeys, "run has no %q%s")
		default:
			c.Errorf(ref.At, "%s", c.unknownRoot(root))
		}
	}
	slices.Sort(s.Reads.Steps)
	s.Reads.Steps = slices.Compact(s.Reads.Steps)
}

func (c referenceChecker) unknownRoot(root string) string {
	message := `a placeholder can't start with "` + root + `"`
	switch {
	case slices.Contains(c.def.InputNames(), root):
		return message + `; did you mean "inputs.` + root + `"?`
	case c.def.byID[root] != nil:
		return message + `; did you mean "steps.` + root + `.output"?`
	default:
		return message + problem.Suggest(root, roots).String()
	}
}

func (c referenceChecker) checkKey(ref template.Ref, known []string, format string) bool {
	if len(ref.Path) < 2 || slices.Contains(known, ref.Path[1]) {
		return true
	}
	c.Errorf(ref.At, format, ref.Path[1], problem.Suggest(ref.Path[1], known))
	return false
}

func (c referenceChecker) checkStepReference(s *Step, ref template.Ref) {
	if len(ref.Path) < 2 {
		c.Errorf(ref.At, "name a step, as in steps.<id>.output")
		return
	}
	if !c.checkKey(ref, c.ids, "there is no step %q%s") {
		return
	}
	source := c.def.byID[ref.Path[1]]
	s.Reads.Steps = append(s.Reads.Steps, source.ID)
	if c.reachable[s.ID] && !c.follows(s, source) {
		c.Errorf(ref.At, "the step %q never runs before %q, so it has no value here; route it to come first", source.ID, s.ID)
	}
	switch {
	case len(ref.Path) < 3:
	case !slices.Contains(recordKeys, ref.Path[2]):
		c.unknownRecordKey(source, ref)
	case ref.Path[2] == "output" && len(ref.Path) > 3:
		c.checkShape(source, ref)
	}
}

func (c referenceChecker) follows(s, source *Step) bool {
	if c.downstream[source.ID] == nil {
		c.downstream[source.ID] = c.def.downstream(source.ID)
	}
	return c.downstream[source.ID][s.ID]
}

func (c referenceChecker) unknownRecordKey(source *Step, ref template.Ref) {
	key := ref.Path[2]
	hint := problem.Suggest(key, recordKeys).String()
	if _, inOutput := field.Find(source.Type.Output, key); inOutput {
		hint = `; did you mean "output.` + key + `"?`
	}
	c.Errorf(ref.At, "steps.%s has no %q%s", source.ID, key, hint)
}

func (c referenceChecker) checkShape(source *Step, ref template.Ref) {
	shape, key := source.Type.Output, ref.Path[3]
	if shape == nil || key == "error" {
		return
	}
	f, ok := field.Find(shape, key)
	switch {
	case !ok:
		c.Warnf(ref.At, "the output of %q has no %q%s", source.ID, key, problem.Suggest(key, field.Names(shape)))
	case len(ref.Path) > 4 && f.Kind != field.Any && f.Kind != field.Map:
		c.Warnf(ref.At, "%s is a single value, so it has no %q", strings.Join(ref.Path[:4], "."), ref.Path[4])
	}
}
