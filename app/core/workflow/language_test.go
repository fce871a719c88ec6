package workflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/app/core/problem"
)

// compileSteps compiles a spec without start, so a run begins at every step that nothing leads to.
func compileSteps(t *testing.T, steps []string) []problem.Problem {
	t.Helper()
	const declarations = `"inputs": [{"name": "rows"}], "variables": {"team": "x"}`
	_, problems := compile(t, `{`+declarations+`, "steps": [`+strings.Join(steps, ",")+`]}`)
	return problems
}

func step(id, kind, block, more string) string {
	return `{"id": "` + id + `", "type": "` + kind + `", "` + kind + `": {` + block + `}` + more + `}`
}

func inline(id, spec, inputs string) string {
	return step(id, "subworkflow", `"inline": {`+spec+`}, "inputs": {`+inputs+`}`, "")
}

func plain(id, more string) string { return transform(id, "x", more) }
func condition(more string) string {
	return step("a", "condition", `"expression": "inputs.rows"`, more)
}
func colourSwitch(more string) string {
	return step("a", "switch", `"value": 1, "cases": ["red", "green"]`, more)
}

const overRows = `, "foreach": "{{ inputs.rows }}"`

func TestMistakesInOrderAndRepetition(t *testing.T) {
	a := plain("a", "")
	for _, c := range []struct {
		steps []string
		want  string
	}{
		{
			steps: []string{a, plain("b", `, "needs": ["aa"]`)},
			want:  `steps.1.needs.0: there is no step "aa"`,
		},
		{
			steps: []string{plain("a", `, "needs": ["a"]`)},
			want:  `steps.0.needs: forms a cycle, so the step would wait for itself: a → a`,
		},
		{
			steps: []string{a, plain("b", `, "needs": ["c"], "next": "c"`), plain("c", "")},
			want:  `b → c → b`,
		},
		{
			steps: []string{plain("a", `, "next": "b"`), plain("b", `, "needs": ["a"]`)},
			want:  `steps.0.next: the step "b" has needs`,
		},
		{
			steps: []string{plain("a", `, "runWhen": "always"`)},
			want:  `steps.0.runWhen: is about a step's needs`,
		},
		{
			steps: []string{a, plain("b", `, "needs": [{"step": "a", "branch": "true"}]`)},
			want:  `steps.1.needs.0.branch: the step "a" doesn't branch`,
		},
		{
			steps: []string{condition(""), plain("b", `, "needs": [{"step": "a", "branch": "ture"}]`)},
			want:  `has no branch "ture"; did you mean "true"?`,
		},
		{
			steps: []string{plain("a", `, "next": "b"`), plain("b", `, "next": "a"`)},
			want:  `start: is required, because a route leads to every step`,
		},
		{
			steps: []string{a, plain("b", `, "elseOf": "c"`)},
			want:  `steps.1.elseOf: there is no step "c"`,
		},
		{
			steps: []string{a, plain("b", `, "elseOf": "a"`)},
			want:  `steps.1.elseOf: warning: the step "a" has no condition`,
		},
		{
			steps: []string{a, plain("b", `, "if": true, "elseOf": "b"`)},
			want:  `steps.1.elseOf: makes the step its own else`,
		},
		{
			steps: []string{plain("a", `, "if": true, "next": "b"`), plain("b", `, "elseOf": "a"`)},
			want:  `steps.0.next: the step "b" is the else of "a"`,
		},
		{
			steps: []string{plain("a", `, "if": [1]`)},
			want:  `steps.0.if: must be a condition`,
		},
		{
			steps: []string{colourSwitch(`, "onCase": {"gren": "b"}`), plain("b", "")},
			want:  `steps.0.onCase.gren: the step "a" has no branch "gren"; did you mean "green"?`,
		},
		{
			steps: []string{colourSwitch(`, "onCase": {"red": "b"}`)},
			want:  `steps.0.onCase.red: there is no step "b"`,
		},
		{
			steps: []string{condition(`, "onCase": {"true": "b"}`), plain("b", "")},
			want:  `steps.0.onCase: only a switch has cases`,
		},
		{
			steps: []string{colourSwitch(`, "ifTrue": "b"`), plain("b", "")},
			want:  `steps.0.ifTrue: only a condition or an approval`,
		},
		{
			steps: []string{plain("a", `, "foreach": "inputs.rows"`)},
			want:  `steps.0.foreach: must be a list`,
		},
		{
			steps: []string{plain("a", `, "foreach": "{{ item }}"`)},
			want:  `steps.0.foreach: item exists only in a step with foreach`,
		},
		{
			steps: []string{plain("a", overRows+`, "if": "index > 0"`)},
			want:  `steps.0.if: index exists only in`,
		},
		{
			steps: []string{plain("a", `, "concurrency": 2`)},
			want:  `steps.0.concurrency: is about the items of a foreach`,
		},
		{
			steps: []string{condition(overRows + `, "ifTrue": "b"`), plain("b", "")},
			want:  `steps.0.ifTrue: the step "a" repeats`,
		},
		{
			steps: []string{condition(overRows), transform("b", "{{ steps.a.output.result }}", `, "needs": ["a"]`)},
			want:  `warning: steps.a.output is a list, so it has no "result"`,
		},
		{
			steps: []string{transform("a", "{{ round }}", overRows)},
			want:  `round exists only in a step with a loop`,
		},
		{
			steps: []string{transform("a", "{{ output }}", `, "loop": {}`)},
			want:  `output exists only in a loop's until`,
		},
		{
			steps: []string{plain("a", `, "loop": {"until": "round > inputs.n"}`)},
			want:  `steps.0.loop.until: the workflow declares no input "n"`,
		},
		{
			steps: []string{step("a", "subworkflow", "", "")},
			want:  `steps.0.subworkflow: needs either workflow or inline`,
		},
		{
			steps: []string{a, inline("b", `"steps": [`+transform("c", "{{ steps.a.output }}", "")+`]`, "")},
			want:  `steps.1.subworkflow.inline.steps.0.transform.value: there is no step "a"`,
		},
		{
			steps: []string{inline("a", `"steps": [`+transform("c", "{{ inputs.rows }}", "")+`]`, "")},
			want:  `inline.steps.0.transform.value: the workflow declares no input "rows"`,
		},
		{
			steps: []string{inline("a", `"steps": [`+a+`]`, `"n": 1`)},
			want:  `steps.0.subworkflow.inputs.n: warning: is dropped`,
		},
		{
			steps: []string{inline("a", `"steps": [`+step("c", "command", `"command": "ls"`, "")+`]`, "")},
			want:  `inline.steps.0.type: a command step needs a workspace`,
		},
		{
			steps: []string{a, transform("b", "{{ steps.a.output }}", "")},
			want:  `steps.1.transform.value: the step "a" doesn't come before "b"`,
		},
		{
			steps: []string{plain("a", `, "next": ["b", "c"]`), plain("b", ""), plain("c", `, "if": "tasks.b.output"`)},
			want:  `steps.2.if: the step "b" doesn't come before "c"`,
		},
		{
			steps: []string{transform("a", "{{ env.PATH }}", "")},
			want:  `env.PATH is not open to templates. The operator can list it in MILLRACE_TEMPLATE_ENV`,
		},
		{
			steps: []string{transform("a", "{{ vars.teem }}", "")},
			want:  `no variable "teem"; did you mean "team"?`,
		},
		{
			steps: []string{transform("a", "{{ secret.KEY }}", "")},
			want:  `a secret is allowed only in what is sent outward`,
		},
		{
			steps: []string{step("a", "http", `"url": "https://a.test/{{ secret.KEY }}"`, "")},
			want:  `warning: there is no secret "KEY" yet`,
		},
	} {
		problems := compileSteps(t, c.steps)
		if len(problems) != 1 || !strings.Contains(problems[0].String(), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.steps, problems, c.want)
		}
	}
}

func TestWhatTheLanguageAllows(t *testing.T) {
	for name, steps := range map[string][]string{
		"a join reads both branches": {
			plain("a", `, "next": ["b", "c"]`),
			plain("b", `, "next": "d"`),
			plain("c", `, "next": "d"`),
			transform("d", "{{ steps.b.output }}{{ steps.c.error }}", ""),
		},
		"needs reach upstream": {
			plain("a", ""),
			plain("b", `, "needs": ["a"]`),
			transform("c", "{{ tasks.a.output }}", `, "needs": ["b"], "runWhen": "always"`),
		},
		"an else reads its step": {
			plain("a", `, "if": "input.rows"`),
			transform("b", "{{ steps.a.status }}", `, "elseOf": "a"`),
		},
		"a switch has a default": {
			colourSwitch(`, "onCase": {"default": "b"}`),
			plain("b", ""),
			plain("c", `, "needs": [{"step": "a", "branch": "red"}]`),
		},
		"each item loops": {
			transform("a", "{{ item }}{{ index }}{{ round }}{{ last }}", overRows+`, "loop": {"until": "output == item"}`),
		},
		"a child has the variables": {
			inline("a", `"steps": [`+transform("a", "{{ vars.team }}{{ env.REGION }}", "")+`]`, ""),
		},
	} {
		if problems := compileSteps(t, steps); len(problems) > 0 {
			t.Errorf("%s: %v", name, problems)
		}
	}
}

func TestCommandsKeepValuesAsData(t *testing.T) {
	command := func(line string) string { return step("a", "command", `"command": "`+line+`"`, `, "next": "b"`) }
	clone := step("b", "clone", `"apiCredential": "git", "repo": "team/app"`, "")
	for steps, want := range map[[2]string]string{
		{command(`echo $(( {{ inputs.n }} + 1 ))`), plain("b", "")}:                              "shell arithmetic",
		{command(`{% if true %}(( {{ inputs.n }} )){% endif %}`), plain("b", "")}:                "shell arithmetic",
		{command(`cat <<'END'\n{{ inputs.n }}\nEND`), plain("b", "")}:                            "take the quotes off 'END'",
		{command(`cat <<END\n{{ inputs.n }} $(( {{ inputs.n | safe }} ))\nEND`), plain("b", "")}: "",
		{command(`echo '{{ inputs.n }}' $((1 + 2))`), plain("b", "")}:                            "",
		{command(`make`), clone}: `clones after the command "a"`,
	} {
		_, problems := compile(t, `{"workspace": {}, "inputs": [{"name": "n"}], "steps": [`+steps[0]+`,`+steps[1]+`]}`)
		problems = slices.DeleteFunc(problems, func(p problem.Problem) bool { return p.Warning })
		got := fmt.Sprint(problems)
		if want == "" && len(problems) > 0 || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", steps[0], got, want)
		}
	}
}
