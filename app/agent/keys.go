package agent

import (
	"regexp"
	"slices"
	"strings"

	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/template"
	"millrace/app/value"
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

// exits tests a loop's exitWhen. A word that is no output key stands for itself, and an answer that is JSON for its value.
func (p *performance) exits(loop *resource.Node, outputs *value.Object) (bool, error) {
	var keys []string
	for _, r := range p.cast.roles {
		if r.OutputKey != "" {
			keys = append(keys, r.OutputKey)
		}
	}
	roots, readsKey := value.NewObject(), false
	for _, path := range loop.ExitWhen.Paths() {
		word := path[0]
		if roots.Set(word, word); slices.Contains(keys, word) {
			roots.Set(word, asValue(outputs.Text(word)))
			readsKey = true
		}
	}
	if slices.Sort(keys); !readsKey {
		return false, problem.New(problem.Invalid, "exitWhen of the loop %q reads no agent's output_key; they are: %s", loop.Name(), strings.Join(keys, ", "))
	}
	holds, err := loop.ExitWhen.Holds(&template.Scope{Roots: roots, MayLack: func([]string) bool { return true }})
	if err != nil {
		return false, problem.New(problem.Invalid, "exitWhen of the loop %q: %v", loop.Name(), err)
	}
	return holds, nil
}

func asValue(answer string) any {
	if v, err := value.Parse([]byte(answer)); err == nil {
		return v
	}
	return strings.TrimSpace(answer)
}
