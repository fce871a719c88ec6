package format_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// describe lists what a definition does. It doesn't use Definition.Meaning, because Export itself relies on that.
func describe(def *workflow.Definition) string {
	text := fmt.Sprintln(def.Description, def.Timeout, def.ErrorWorkflow, def.MaxSteps, value.Encode(def.Variables))
	text += fmt.Sprintln(def.Triggers.Manual(), value.Encode(def.Spec.Object("triggers").Without("manual")))
	for _, in := range def.Inputs {
		text += fmt.Sprintln(in.Name, in.Label, in.Type, in.Required, in.Options, value.Encode(in.Default))
	}
	for _, s := range def.Steps {
		needs := slices.Clone(s.Needs)
		slices.SortFunc(needs, func(a, b workflow.Need) int { return strings.Compare(a.Step, b.Step) })
		text += fmt.Sprintln(s.ID, s.Name, s.Type.Name, value.Encode(s.Block.Without("inline")))
		text += fmt.Sprintln(s.Routes, needs, s.RunWhen, s.ElseOf)
		text += fmt.Sprintln(value.Encode([]any{s.Spec.Get("if"), s.Spec.Get("foreach"), s.Spec.Get("loop")}))
		text += fmt.Sprintln(s.Concurrency, s.Timeout, s.ContinueOnError)
		if s.CanRetry() {
			text += fmt.Sprintln(s.Retry.MaxAttempts, s.Retry.Backoff(1), s.Retry.Backoff(2))
		}
		if s.Inline != nil {
			text += describe(s.Inline)
		}
	}
	return text
}

func export(t rapid.TB, r *resource.Resource, as format.Format) string {
	t.Helper()
	file, err := format.Export(r, "wf_1", 1, as)
	if err != nil {
		t.Fatalf("%v\n%s", err, value.Encode(r.Spec))
	}
	return string(file.Data)
}

func TestExportThenImportGivesTheSameDefinition(t *testing.T) {
	for _, as := range format.Formats {
		t.Run(string(as), func(t *testing.T) {
			schema := compileSchema(t, as)
			rapid.Check(t, func(t *rapid.T) {
				spec := specGenerator{T: t, format: as}.spec(1)
				original := mustRead(t, string(value.Encode(spec)))
				file := export(t, original, as)
				imported := mustRead(t, file)
				if got, want := describe(imported.Workflow), describe(original.Workflow); got != want {
					t.Fatalf("%s\n got %s\nwant %s", file, got, want)
				}
				if got, want := value.Encode(imported.Spec), value.Encode(original.Spec); as == format.Native && got != want {
					t.Fatalf(" got %s\nwant %s", got, want)
				}
				if err := schema.Validate(decode(t, file)); err != nil {
					t.Fatalf("%v\n%s", err, file)
				}
			})
		})
	}
}

func TestAFileSurvivesExportInItsOwnFormat(t *testing.T) {
	for as, text := range map[format.Format]string{format.Goagents: goagentsFile, format.Tasks: tasksFile} {
		original := mustRead(t, text)
		again := mustRead(t, export(t, original, as))
		if got, want := export(t, again, format.Native), export(t, original, format.Native); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestExportNamesWhatAFormatCannotSay(t *testing.T) {
	const once = "settings: {retry: {maximumAttempts: 1}}\n"
	pair := func(a, b string) string {
		return once + "steps:\n" +
			"  - {id: a, type: transform, transform: {value: 1}, " + a + "}\n" +
			"  - {id: b, type: transform, transform: {value: 2}, " + b + "}\n"
	}
	for _, c := range []struct {
		as         format.Format
		spec, want string
	}{
		{format.Goagents, pair("next: b", ""), "steps.a.next: this format has no routes"},
		{format.Tasks, pair("onError: b", ""), "steps.a.onError: this format has no routes"},
		{format.Goagents, pair("", "needs: [a], runWhen: always"), "steps.b.runWhen: this format runs a step when any"},
		{format.Goagents, pair("loop: {maxRounds: 2}", ""), "steps.a.loop: has no equivalent"},
		{format.Goagents, pair("", "") + "result: 1", "result: has no equivalent"},
		{
			as:   format.Goagents,
			spec: pair("", "") + "triggers: {manual: {enabled: false}}",
			want: "triggers: this format has one trigger or none",
		},
		{format.Tasks, pair("", "") + "variables: {v: 1}", "variables: has no equivalent"},
		{
			as:   format.Tasks,
			spec: once + "steps: [{id: a, type: delay, delay: {seconds: 1}}]",
			want: "steps.a.type: this format has no such type",
		},
		{
			as:   format.Tasks,
			spec: once + "steps: [{id: a, type: prompt, prompt: {prompt: x, system: y}}]",
			want: "steps.a.prompt.system: has no equivalent",
		},
		{
			as:   format.Tasks,
			spec: "steps: [{id: a, type: prompt, prompt: {prompt: x}}]",
			want: "steps.a.retry: this format has only fixed intervals",
		},
		{
			as:   format.Tasks,
			spec: "settings: {retry: {maximumAttempts: 2}}\nsteps: [{id: a, type: tool, tool: {tool: a/b}}]",
			want: "steps.a.retry: ",
		},
		{"xml", pair("", ""), `no format "xml"`},
	} {
		_, err := format.Export(mustRead(t, c.spec), "wf_1", 1, c.as)
		if !problem.Is(err, problem.Invalid) || !strings.Contains(err.Error(), c.want) || strings.Count(err.Error(), "\n") > 1 {
			t.Errorf("%s as %s\n got %v\nwant %s", c.spec, c.as, err, c.want)
		}
	}
}

func TestTheDefaultExportIsGoagentsWhereThatCanSayIt(t *testing.T) {
	for text, want := range map[string]string{goagentsFile: "restock-alert.goagents.json", tasksFile: "print-labels.json"} {
		if file, err := format.Export(mustRead(t, text), "wf_1", 1, ""); err != nil || file.Name != want {
			t.Errorf("got %q, %v; want %q", file.Name, err, want)
		}
	}
}

func TestExportedYAMLReadsWellElsewhere(t *testing.T) {
	long := `"{{ ` + strings.Repeat("1 + ", 40) + `1 }}"`
	file := export(t, mustRead(t, "tasks: {a: {uses: transform, value: [no, "+long+"]}}"), format.Tasks)
	if want := "    value:\n      - \"no\"\n      - " + long + "\n"; !strings.HasSuffix(file, want) {
		t.Errorf("got\n%s", file)
	}
}

func TestExportKeepsADescriptionFromTheMetadata(t *testing.T) {
	r := mustRead(t, `
kind: AgenticWorkflow
metadata: {name: n, description: Counts}
spec: {steps: [{id: a, type: transform, transform: {value: 1}}]}`)
	for _, as := range format.Formats {
		if got := mustRead(t, export(t, r, as)); got.Name != "n" || got.Description != "Counts" {
			t.Errorf("%s gave %q, %q", as, got.Name, got.Description)
		}
	}
}

func TestAWorkspaceThatOnlyChildrenUseIsNotDropped(t *testing.T) {
	r := mustRead(t, "workspace: {}\nsteps: [{id: a, type: subworkflow, subworkflow: {workflow: build}}]")
	for _, as := range []format.Format{format.Goagents, format.Tasks} {
		_, err := format.Export(r, "wf_1", 1, as)
		if err == nil || !strings.Contains(err.Error(), "workspace: this format") {
			t.Errorf("%s: %v", as, err)
		}
	}
}
