package workflow_test

import (
	"slices"
	"strings"
	"testing"

	"millrace/app/core/workflow"
)

func TestWhatAStepCanDo(t *testing.T) {
	questions := []struct {
		word string
		ask  func(*workflow.Step) bool
	}{
		{"retries", (*workflow.Step).CanRetry},
		{"acts", (*workflow.Step).HasSideEffects},
		{"outside", (*workflow.Step).DependsOnOutside},
		{"secrets", (*workflow.Step).MayReceiveSecrets},
		{"child", (*workflow.Step).MayStartChild},
		{"workspace", (*workflow.Step).UsesWorkspace},
		{"branches", (*workflow.Step).IsBranching},
	}
	command := step("a", "command", `"command": "ls"`, "")
	for _, c := range []struct{ step, want string }{
		{plain("a", `, "retry": {}`), ""},
		{step("a", "delay", `"seconds": 1`, ""), ""},
		{condition(""), "branches"},
		{step("a", "approval", "", ""), "outside branches"},
		{step("a", "wait", "", ""), "outside secrets"},
		{step("a", "http", `"url": "https://a.test"`, ""), "retries outside secrets"},
		{step("a", "http", `"url": "https://a.test", "method": "PUT"`, ""), "retries acts outside secrets"},
		{step("a", "tool", `"tool": "crm/update"`, ""), "retries acts outside secrets"},
		{step("a", "tool", `"tool": "workflow/other"`, ""), "retries outside secrets child"},
		{step("a", "prompt", `"prompt": "Hi"`, ""), "retries outside secrets child"},
		{step("a", "subworkflow", `"workflow": "other"`, ""), "outside child"},
		{step("a", "subworkflow", `"workflow": "other"`, `, "retry": {}`), "retries outside child"},
		{command, "retries acts outside secrets workspace"},
		{inline("a", `"steps": [`+command+`]`, ""), "outside child workspace"},
	} {
		def, _ := compile(t, `{"workspace": {}, "steps": [`+c.step+`]}`)
		var got []string
		for _, q := range questions {
			if q.ask(def.Step("a")) {
				got = append(got, q.word)
			}
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %v, want %s", c.step, got, c.want)
		}
	}
}
