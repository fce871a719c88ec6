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

// keyPlaceholder matches {key} and {key?}. It also matches {{text}} and ${text}, so that those are skipped whole.
var keyPlaceholder = regexp.MustCompile(`\{\{.*?\}\}|\$?\{[A-Za-z_]\w*\??\}`)

// renderInstruction replaces each {key} in an agent's instruction with the answer stored under that output key.
// It makes one pass, so braces inside an answer stay text.
func renderInstruction(agent resource.Agent, outputs *value.Object) (string, error) {
	var missingKey string
	instruction := keyPlaceholder.ReplaceAllStringFunc(agent.Instruction, func(match string) string {
		key, optional := strings.CutSuffix(match[1:len(match)-1], "?")
		if !resource.OutputKey.MatchString(key) {
			return match
		}
		if !optional && !outputs.Has(key) {
			missingKey = key
		}
		return outputs.Text(key)
	})
	if missingKey != "" {
		return "", problem.New(problem.Invalid,
			"the instruction of the agent %q reads {%s}, and no agent before it has answered under that output_key. "+
				"Write {%[2]s?} if it may be missing, or {{%[2]s}} if it is only text", agent.Name, missingKey)
	}
	return instruction, nil
}

// outputKeysUnder returns the output keys of a node and of the nodes below it, sorted.
func (t *agentTree) outputKeysUnder(top *resource.Node) []string {
	var keys []string
	for node, agent := range t.byNode {
		if agent.OutputKey != "" && node.IsUnder(top) {
			keys = append(keys, agent.OutputKey)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// checkOutputKeys checks the use of output keys at a node and below it, before any model is paid for.
// A playbook's own validation can't, because the keys are declared in its agents.
func (t *agentTree) checkOutputKeys(node *resource.Node) error {
	if err := t.checkExitWhen(node); err != nil {
		return err
	}
	var siblingKeys []string
	for _, child := range node.Children {
		keys := t.outputKeysUnder(child)
		for _, key := range keys {
			if node.Type == resource.Parallel && slices.Contains(siblingKeys, key) {
				return problem.New(problem.Invalid,
					"two branches of %q have the output_key %q, so one answer would be lost; give each its own", node.Name(), key)
			}
		}
		if err := t.checkOutputKeys(child); err != nil {
			return err
		}
		siblingKeys = append(siblingKeys, keys...)
	}
	return nil
}

// checkExitWhen refuses an exitWhen that reads no output key, since its result could never change.
func (t *agentTree) checkExitWhen(node *resource.Node) error {
	if node.ExitWhen == nil {
		return nil
	}
	keys := t.outputKeysUnder(t.root)
	for _, path := range node.ExitWhen.Paths() {
		if slices.Contains(keys, path[0]) {
			return nil
		}
	}
	return problem.New(problem.Invalid,
		"exitWhen of the loop %q reads no agent's output_key; they are: %s", node.Name(), strings.Join(keys, ", "))
}

// exitWhenHolds evaluates a loop's exitWhen, if it has one. An output key stands for its answer, which is parsed
// if it is JSON. Any other word stands for itself, so that `review == APPROVED` needs no quotes.
func (t *agentTree) exitWhenHolds(loop *resource.Node, outputs *value.Object) (bool, error) {
	if loop.ExitWhen == nil {
		return false, nil
	}
	keys := t.outputKeysUnder(t.root)
	roots := value.NewObject()
	for _, path := range loop.ExitWhen.Paths() {
		word := path[0]
		if slices.Contains(keys, word) {
			roots.Set(word, schema.ReadWithoutSchema(outputs.Text(word)))
		} else {
			roots.Set(word, word)
		}
	}
	holds, err := loop.ExitWhen.Holds(&template.Scope{Roots: roots, MayLack: func([]string) bool { return true }})
	if err != nil {
		return false, problem.New(problem.Invalid, "exitWhen of the loop %q: %v", loop.Name(), err)
	}
	return holds, nil
}
