package agent

import (
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/schema"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Doubled braces are matched only to be left as they are.
var keyPlaceholder = regexp.MustCompile(`\{\{.*?\}\}|\$?\{[A-Za-z_]\w*\??\}`)

// fillIn makes one pass, so braces in an answer stay text.
func fillIn(agent resource.Agent, outputs *value.Object) (_ string, err error) {
	return keyPlaceholder.ReplaceAllStringFunc(agent.Instruction, func(found string) string {
		key, optional := strings.CutSuffix(found[1:len(found)-1], "?")
		switch {
		case !resource.OutputKey.MatchString(key):
			return found
		case !optional && !outputs.Has(key):
			err = problem.New(problem.Invalid, "the instruction of the agent %q reads {%s}, and no agent before it has answered under that output_key. "+
				"Write {%[2]s?} if it may be missing, or {{%[2]s}} if it is only text", agent.Name, key)
		}
		return outputs.Text(key)
	}), err
}

// keysUnder lists, in order, the output keys of a node and of those below it.
func (c *cast) keysUnder(top *resource.Node) (keys []string) {
	for n, r := range c.roles {
		if r.OutputKey != "" && n.IsUnder(top) {
			keys = append(keys, r.OutputKey)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// check finds, before anything is paid for, the faults that take both a playbook and its agents to see.
func (c *cast) check(n *resource.Node) error {
	if keys := c.keysUnder(c.lead); n.ExitWhen != nil && !slices.ContainsFunc(n.ExitWhen.Paths(), func(path []string) bool { return slices.Contains(keys, path[0]) }) {
		return problem.New(problem.Invalid, "exitWhen of the loop %q reads no agent's output_key; they are: %s", n.Name(), strings.Join(keys, ", "))
	}
	var taken []string
	for _, child := range n.Children {
		keys := c.keysUnder(child)
		if i := slices.IndexFunc(keys, func(key string) bool { return slices.Contains(taken, key) }); i >= 0 && n.Type == resource.Parallel {
			return problem.New(problem.Invalid, "two branches of %q have the output_key %q, so one answer would be lost; give each its own", n.Name(), keys[i])
		}
		if err := c.check(child); err != nil {
			return err
		}
		taken = append(taken, keys...)
	}
	return nil
}

// exits tests a loop's exitWhen. A word that is no output key stands for itself, and an answer that is JSON for its value.
func (p *performance) exits(loop *resource.Node, outputs *value.Object) (bool, error) {
	roots, keys := value.NewObject(), p.cast.keysUnder(p.cast.lead)
	for _, path := range loop.ExitWhen.Paths() {
		word := path[0]
		if roots.Set(word, word); slices.Contains(keys, word) {
			roots.Set(word, schema.Understand(outputs.Text(word)))
		}
	}
	holds, err := loop.ExitWhen.Holds(&template.Scope{Roots: roots, MayLack: func([]string) bool { return true }})
	if err != nil {
		return false, problem.New(problem.Invalid, "exitWhen of the loop %q: %v", loop.Name(), err)
	}
	return holds, nil
}
