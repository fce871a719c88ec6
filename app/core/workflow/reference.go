package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// SecretKind is the kind under which a field.Catalog lists secrets.
const SecretKind = "Secret"

var (
	roots      = []string{"inputs", "steps", "vars", "secret", "trigger", "state", "run", "env", "now"}
	runKeys    = []string{"id", "workflowId", "workflow", "url", "callbacks"}
	recordKeys = []string{"output", "error", "status", "failedItems"}
	// These exist only in parts of a step.
	localRoots = map[string]string{
		"item": "a step with foreach, after its list", "index": "a step with foreach, after its list",
		"round": "a step with a loop", "last": "a step with a loop", "output": "a loop's until and collect",
	}
)

// site is a place where templates stand. It checks what they name, and notes that in reads.
type site struct {
	*compiler
	step      *Step
	reachable bool
	reads     *Reads
	locals    []string
	outward   bool
	// only, if set, lists all the roots that there are.
	only []string
}

// beforeRun is the site of a template that decides about a run, and so sees only some roots.
func (c *compiler) beforeRun(roots ...string) site {
	return site{compiler: c, reads: &Reads{}, locals: roots, only: roots}
}

func (c *compiler) checkReferences(reachable StepSet) {
	for _, s := range c.def.Steps {
		plan := site{compiler: c, step: s, reachable: reachable.Has(s), reads: &s.PlanReads}
		plan.check(s.If)
		plan.check(s.Foreach)

		work := plan
		if work.reads = &s.Reads; s.Foreach != nil {
			work.locals = append(work.locals, "item", "index")
		}
		if s.Loop != nil {
			work.locals = append(work.locals, "round", "last")
			until := work
			until.reads, until.locals = &s.Loop.Reads, append(slices.Clone(work.locals), "output")
			until.check(s.Loop.Until)
			until.check(s.Loop.Collect)
		}
		for _, f := range s.Type.Fields {
			work.outward = f.Outward && s.CalledAsTool() == "" // A child run's inputs are stored.
			work.check(s.Templates[f.Name])
		}
	}
	if result := c.def.Result; result != nil {
		ending := site{compiler: c, step: result, reads: &result.Reads}
		ending.check(result.Templates["result"])
		ending.check(result.Templates["saveState"])
	}
	c.def.UsedInputs = distinct(c.def.UsedInputs)
	c.def.Secrets = secretsOf(c.def)
	c.linkRepeatedApprovals()
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func (c site) check(tree *template.Tree) {
	if tree == nil {
		return
	}
	for _, ref := range tree.Refs {
		c.checkRoot(ref)
	}
	c.reads.Steps, c.reads.Secrets = distinct(c.reads.Steps), distinct(c.reads.Secrets)
}

func (c site) checkRoot(ref template.Ref) {
	root := ref.Path[0]
	if c.only != nil && !slices.Contains(c.only, root) {
		c.Errorf(ref.At, "can't read %q, since there is no run yet; it can read %s", root, strings.Join(c.only, ", "))
		return
	}
	switch root {
	case "inputs", "input":
		c.reads.Inputs, c.def.UsedInputs = true, append(c.def.UsedInputs, ref.Path[1:min(2, len(ref.Path))]...)
		c.checkKey(ref, c.def.InputNames(), "the workflow declares no input %q%s")
	case "steps", "tasks":
		c.checkStepReference(ref)
	case "vars":
		c.checkKey(ref, c.def.Variables.Keys(), "the workflow has no variable %q%s")
	case "run":
		c.checkRun(ref)
	case "state":
		c.checkState(ref)
	case template.SecretRoot:
		c.checkSecret(ref)
	case "env":
		if len(ref.Path) > 1 && c.Env != nil && !slices.Contains(c.Env, ref.Path[1]) {
			c.Errorf(ref.At, "env.%s is not open to templates. The operator can list it in MILLRACE_TEMPLATE_ENV; a key belongs in a secret instead", ref.Path[1])
		}
	case "trigger":
		c.reads.Trigger = true
	case "now":
	default:
		c.checkLocal(ref)
	}
}

// checkLocal is for a root that exists only in a part of a step.
func (c site) checkLocal(ref template.Ref) {
	switch root := ref.Path[0]; {
	case !slices.Contains(c.locals, root):
		c.Errorf(ref.At, "%s", c.unknownRoot(root))
	case root == "item":
		c.reads.Item = append(c.reads.Item, ref.Path[1:])
	case c.step != nil && (root == "last" || root == "output"):
		c.checkHidden(ref, ref.Path[1:], c.step.Sensitive)
	}
}

func (c site) checkRun(ref template.Ref) {
	c.checkKey(ref, runKeys, "run has no %q%s")
	if len(ref.Path) > 1 && ref.Path[1] == "callbacks" {
		c.reads.Callbacks, ref.Path = c.def.Waits(), ref.Path[1:]
		c.checkKey(ref, c.reads.Callbacks, "there is no wait step %q%s")
	}
}

func (c site) checkState(ref template.Ref) {
	c.reads.State, c.def.UsesState = true, true
	if saved := c.def.Spec.Object("saveState").Keys(); c.outer != nil {
		c.Errorf(ref.At, "an inline workflow has no state; pass it the value as an input")
	} else if len(ref.Path) > 1 && !slices.Contains(saved, ref.Path[1]) {
		c.Warnf(ref.At, "saveState has no %q, so no run saves it%s", ref.Path[1], problem.Suggest(ref.Path[1], saved))
	}
}

func (c site) unknownRoot(root string) string {
	message := `a placeholder can't start with "` + root + `"`
	switch {
	case slices.Contains(c.def.InputNames(), root):
		return message + `; did you mean "inputs.` + root + `"?`
	case c.def.byID[root] != nil:
		return message + `; did you mean "steps.` + root + `.output"?`
	case localRoots[root] != "":
		return root + " exists only in " + localRoots[root]
	default:
		return message + problem.Suggest(root, slices.Concat(roots, c.locals)).String()
	}
}

func (c site) checkKey(ref template.Ref, known []string, format string) {
	if len(ref.Path) > 1 && !slices.Contains(known, ref.Path[1]) {
		c.Errorf(ref.At, format, ref.Path[1], problem.Suggest(ref.Path[1], known))
	}
}

func (c site) checkSecret(ref template.Ref) {
	switch {
	case !c.outward:
		c.Errorf(ref.At, "a secret %s", onlyOutward)
	case len(ref.Path) < 2:
		c.Errorf(ref.At, "name the secret, as in secret.API_KEY")
	default:
		name, known := ref.Path[1], c.Catalog[SecretKind]
		if c.reads.Secrets = append(c.reads.Secrets, name); c.Catalog != nil && !slices.Contains(known, name) {
			c.Warnf(ref.At, "there is no secret %q yet, and runs will fail here until there is%s", name, problem.Suggest(name, known))
		}
	}
}

func (c site) checkStepReference(ref template.Ref) {
	if len(ref.Path) < 2 {
		c.Errorf(ref.At, "name a step, as in %s.<id>.output", ref.Path[0])
		return
	}
	source := c.def.byID[ref.Path[1]]
	if source == nil {
		c.checkKey(ref, c.ids, "there is no step %q%s")
		return
	}
	c.reads.Steps = append(c.reads.Steps, source.ID)
	if len(ref.Path) < 3 || ref.Path[2] == "output" {
		source.OutputReads = append(source.OutputReads, ref.Path[min(3, len(ref.Path)):])
		c.noteReader(source, c.step)
	}
	switch {
	case !c.reachable || c.step.Upstream().Has(source):
	case source == c.step:
		c.Errorf(ref.At, "the step %q has no output until it has run; in a loop, last is that of the round before", source.ID)
	default:
		c.Errorf(ref.At, "the step %q doesn't come before %q, so its value here would depend on timing; make it come first", source.ID, c.step.ID)
	}
	switch {
	case len(ref.Path) < 3:
	case !slices.Contains(recordKeys, ref.Path[2]):
		hint := problem.Suggest(ref.Path[2], recordKeys).String()
		if _, inOutput := field.Find(source.Output().Fields, ref.Path[2]); inOutput {
			hint = `; did you mean "output.` + ref.Path[2] + `"?`
		}
		c.Errorf(ref.At, "%s.%s has no %q%s", ref.Path[0], source.ID, ref.Path[2], hint)
	case ref.Path[2] == "output":
		c.checkShape(source.Output(), ref)
		c.checkHidden(ref, ref.Path[3:], source.Hidden())
	}
}

// checkShape follows a path through what is known of an output.
func (c site) checkShape(shape field.Field, ref template.Ref) {
	for i := 3; i < len(ref.Path); i++ {
		key, known := ref.Path[i], strings.Join(ref.Path[:i], ".")
		_, isIndex := value.ToNumber(key)
		member, isMember := field.Find(shape.Fields, key)
		switch {
		case isMember:
			shape = member
			continue
		case shape.Kind == field.List && isIndex:
			shape = *shape.Item
			continue
		case shape.Kind == field.Any || shape.Kind == field.Map || key == "error":
		case shape.Kind == field.Object:
			c.Warnf(ref.At, "%s has no %q%s", known, key, problem.Suggest(key, field.Names(shape.Fields)))
		case shape.Kind == field.List && key != "length":
			c.Warnf(ref.At, "%s is a list, so it has no %q; pick an element, as in %[1]s.0.%[2]s", known, key)
		case key != "length" && !isIndex:
			c.Warnf(ref.At, "%s is a single value, so it has no %q", known, key)
		}
		return
	}
}
