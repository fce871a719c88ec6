package workflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func TestAWaitThatCanOutlastTheWorkspaceIsWarnedOf(t *testing.T) {
	const (
		command        = `"type": "command", "command": {"command": "true"}`
		inlineApproval = `"type": "subworkflow", "subworkflow": {"inline": {"steps": [{"id": "a", "type": "approval"}]}}`
		hour           = `"workspace": {"ttlSeconds": 3600}`
	)
	delay := func(seconds string) string { return `"type": "delay", "delay": {"seconds": ` + seconds + `}` }
	for _, c := range []struct {
		settings string
		steps    []string
		warns    bool
	}{
		{hour, []string{command, `"type": "approval"`, command}, true},
		{hour, []string{command, `"type": "wait"`, command}, true},
		{hour, []string{command, delay("2000"), delay("2000"), command}, true},
		{hour, []string{command, delay(`"{{ 5 }}"`), command}, true},
		{hour, []string{command + `, "loop": {"maxRounds": 5, "delaySeconds": 1000}`}, true},
		{hour, []string{command, inlineApproval}, true},
		{hour, []string{command, delay("2000") + `, "foreach": [1, 2], "concurrency": 1`}, true},
		{hour, []string{command + `, "retry": {"initialIntervalSeconds": 2000}`}, true},
		{hour, []string{command, delay("2000") + `, "foreach": [1, 2]`}, false},
		{hour, []string{command, delay("2000"), command}, false},
		{hour, []string{`"type": "approval"`, command}, false},
		{hour + `, "settings": {"timeoutSeconds": 1800}`, []string{command, `"type": "approval"`, command}, false},
		{`"workspace": {}`, []string{command, `"type": "approval"`, command}, false},
	} {
		steps := make([]string, len(c.steps))
		for i, step := range c.steps {
			steps[i] = fmt.Sprintf(`{"id": "s%d", "next": "s%d", %s}`, i, i+1, step)
		}
		steps = append(steps, fmt.Sprintf(`{"id": "s%d", "type": "transform", "transform": {"value": 1}}`, len(steps)))
		spec, err := value.Parse(fmt.Appendf(nil, `{%s, "steps": [%s]}`, c.settings, strings.Join(steps, ", ")))
		if err != nil {
			t.Fatal(err)
		}
		var problems problem.List
		workflow.Compile(spec, field.Checker{List: &problems})
		warns := slices.ContainsFunc(problems.All(), func(p problem.Problem) bool {
			return p.Path.String() == "workspace.ttlSeconds"
		})
		if warns != c.warns || problems.Failed() {
			t.Errorf("%s %v: %v", c.settings, c.steps, problems.All())
		}
	}
}
