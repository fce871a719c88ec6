package format_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestProblemsSpeakInTheFilesOwnWords(t *testing.T) {
	for _, c := range []struct{ file, want string }{{`
steps:
  - {id: a, type: aproval}
  - {id: b, type: approval,
     needs: [c]}
  - {id: c, type: approval, needs: [b],
     needs: [a],
     runWen: any}`, `
3: steps.0.type: can't be "aproval"; did you mean "approval"?
5: steps.1.needs: forms a cycle, so the step would wait for itself: b → c → b. Remove one of these links
7: steps.2.needs: the key "needs" is already on line 6; remove one
8: steps.2.runWen: unknown field "runWen"; did you mean "runWhen"?`,
	}, {`{"steps": [
  {"id": "a", "type": "slack-snd"},
  {"id": "b", "type": "approval",
   "depends_on": ["c"]},
  {"id": "c", "type": "approval", "depends_on": ["b"],
   "depends_on": ["a"],
   "max_retrys": 1}]}`, `
2: steps.0.type: can't be "slack-snd"; did you mean "slack-send"?
4: steps.1.depends_on: forms a cycle, so the step would wait for itself: b → c → b. Remove one of these links
6: steps.2.depends_on: the key "depends_on" is already on line 5; remove one
7: steps.2.max_retrys: unknown field "max_retrys"; did you mean "max_retries"?`,
	}, {`
tasks:
  a: {uses: transfrom, value: 1}
  b: {run: ls,
    needs: [c]}
  c: {run: ls}
  c: {run: pwd}
  d: {run: ls, run_wen: always}`, `
3: tasks.a.uses: can't be "transfrom"; did you mean "transform"?
5: tasks.b.needs: forms a cycle, so the task would wait for itself: b → c → b. Remove one of these links; ` +
		`a task without needs waits for the one above it
7: tasks.c: the key "c" is already on line 6; remove one
8: tasks.d.run_wen: unknown field "run_wen"; did you mean "run_when"?`,
	}} {
		if _, got := read(c.file); "\n"+got != c.want {
			t.Errorf("got\n%s\nwant%s", got, c.want)
		}
	}
}

func TestEachMistakeInAnotherFormatIsReportedOnce(t *testing.T) {
	node := func(fields string) string { return "name: n\nsteps:\n  - {id: a, " + fields + "}\n" }
	task := func(fields string) string { return "tasks:\n  a: {" + fields + "}\n" }
	for _, c := range []struct{ file, want string }{
		{
			file: node(`type: http, config: {ulr: "https://a.test"}`),
			want: `3: steps.0.config.ulr: unknown field "ulr"; did you mean "url"?`,
		},
		{node(`type: llm, config: {prompt: x, output_shema: {}}`), `did you mean "output_schema"?`},
		{
			file: node(`type: llm, config: {prompt: x, output_schema: {}, outputSchema: {}}`),
			want: `config.outputSchema: says the same as output_schema`,
		},
		{node(`type: clone, config: {repo: a/b}`), `3: steps.0.config.api_credential: is required`},
		{node(`type: subworkflow`), `steps.0.config: needs either workflow_id or inline`},
		{
			file: node(`type: llm, config: {prompt: x}, timeout: 30`),
			want: `steps.0.timeout: "30" is not allowed; use a duration with its unit`,
		},
		{node(`type: llm, config: {prompt: x}, timeout: 25h`), `steps.0.timeout: is longer than the limit of 24h`},
		{
			file: node(`type: approval, timeout: 1h`),
			want: `steps.0.timeout: warning: doesn't limit the wait; config.timeout_seconds does`,
		},
		{node(`type: approval, condition: input.on`), `steps.0.condition: the workflow declares no input "on"`},
		{
			file: node(`type: approval, branch_deps: [{step_id: b, branch: yes}]}` + "\n  - {id: b, type: approval"),
			want: `steps.0.branch_deps.0.branch: the step "b" has no branch "yes"`,
		},
		{
			file: node(`type: approval, condition: input.on`) + "input_schema: [{label: x}, {name: on}]",
			want: `4: input_schema.0.name: is required`,
		},
		{
			file: node(`type: approval`) + "trigger: {type: manual, config: {cron: x}}",
			want: `4: trigger.config: a manual trigger has no settings`,
		},

		{task(``), `2: tasks.a: doesn't say what to do`},
		{task(`comand: ls`), `did you mean "command"?`},
		{task(`run: ls, prompt: x`), `tasks.a: has both run and prompt`},
		{task(`run: ls, model: x`), `tasks.a.model: is for agent and prompt tasks, not for run tasks`},
		{task(`prompt: x, retries: {maxAttempt: 2}`), `did you mean "maxAttempts"?`},
		{
			file: task(`prompt: "{{ tasks.b.output }}"`) + "  b: {run: ls}",
			want: `2: tasks.a.prompt: the task "b" doesn't come before "a"`,
		},
		{task(`uses: workflow`), `needs either workflowId or workflow`},
		{
			file: task("uses: workflow, workflow: {tasks: {\n    b: {run: ls, else_of: c}}}"),
			want: `3: tasks.a.workflow.tasks.b.else_of: there is no task "c"`,
		},
		{task(`run: ls`) + "  b c: {run: ls}\n  d: {run: ls}", `3: tasks.b c: "b c" is not allowed`},
		{task(`run: ls`) + "inputs: {n: {default: 1, descripton: x}}", `3: inputs.n.descripton: unknown field`},
		{task(`prompt: "{{ inputs.topc }}"`) + "inputs: {topic: x}", `warning: "topc" is used but not declared`},
		{task(`run: ls`) + "version: agent-workflow/v2", `3: version: can't be "agent-workflow/v2"`},
		{"title: t\ntask: {a: {run: ls}}", `2: task: unknown field "task"; did you mean "tasks"?`},
	} {
		if _, got := read(c.file); !strings.Contains(got, c.want) || strings.Contains(got, "\n") {
			t.Errorf("%s\n got %s\nwant %s", c.file, got, c.want)
		}
	}
}

func TestEachLimitIsNamed(t *testing.T) {
	nested := func(open, core, end string, depth int) string {
		return strings.Repeat(open, depth) + core + strings.Repeat(end, depth)
	}
	for _, c := range []struct {
		// file returns a file that has n of what is limited.
		file  func(n int) string
		limit int
		want  string
	}{
		{
			file:  func(n int) string { return "tasks: {a: {run: ls}}\n" + strings.Repeat("#", n-22) },
			limit: 2 << 20,
			want:  "limit of 2 MiB",
		},
		{
			file:  func(n int) string { return "steps: [" + repeat("{id: s%d, type: approval}", n) + "]" },
			limit: 2000,
			want:  "2001 steps in all, and the limit is 2000",
		},
		{
			file:  func(n int) string { return "name: n\nsteps: [" + repeat("{id: s%d, type: approval}", n) + "]" },
			limit: 2000,
			want:  "2001 steps in all, and the limit is 2000",
		},
		{
			file: func(n int) string {
				return "tasks: {a: {uses: workflow, workflow: {tasks: {" + repeat("t%d: {run: ls}", n-1) + "}}}}"
			},
			limit: 2000,
			want:  "2001 tasks in all, and the limit is 2000",
		},
		{
			file: func(n int) string {
				return `{"tasks": {"a": {"uses": "transform", "value": ` + nested("[", "1", "]", n-3) + "}}}"
			},
			limit: 100,
			want:  "limit of 100 levels",
		},
		{
			file:  func(n int) string { return "tasks: {a: {uses: transform, value: " + nested("[", "1", "]", n-3) + "}}" },
			limit: 100,
			want:  "limit of 100 levels",
		},
		{
			file:  func(n int) string { return "tasks: {a: {run: ls, foreach: [" + repeat("%d", n) + "]}}" },
			limit: 100_000,
			want:  "100001 items, and the limit is 100000",
		},
		{
			file:  func(n int) string { return fmt.Sprintf("tasks: {a: {run: ls, loop: {maxRounds: %d}}}", n) },
			limit: 10_000,
			want:  "maxRounds: must be from 1 to 10000",
		},
		{
			file:  func(n int) string { return fmt.Sprintf("steps: [{id: a, type: approval, loop: {maxRounds: %d}}]", n) },
			limit: 10_000,
			want:  "maxRounds: must be from 1 to 10000",
		},
		{
			file:  func(n int) string { return fmt.Sprintf("settings: {maxSteps: %d}\n%s1", n, head) },
			limit: 100_000,
			want:  "maxSteps: must be from 1 to 100000",
		},
		{
			file: func(n int) string {
				return nested("tasks: {a: {uses: workflow, workflow: {", "tasks: {a: {run: ls}}", "}}}", n)
			},
			limit: 10,
			want:  "deeper than the limit of 10",
		},
		{
			file: func(n int) string {
				const parent = "steps: [{id: a, type: subworkflow, subworkflow: {inline: {"
				return nested(parent, "steps: [{id: a, type: approval}]", "}}}]", n)
			},
			limit: 10,
			want:  "deeper than the limit of 10",
		},
	} {
		if _, got := read(c.file(c.limit)); got != "" {
			t.Errorf("%.60s at its limit: %.300s", c.file(c.limit), got)
		}
		if _, got := read(c.file(c.limit + 1)); !strings.Contains(got, c.want) || strings.Contains(got, "\n") {
			t.Errorf("%.60s\n got %.300s\nwant %s", c.file(c.limit), got, c.want)
		}
	}
}
