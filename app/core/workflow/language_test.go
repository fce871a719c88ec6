package workflow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/app/core/problem"
)

// compileSteps leaves out start, so every step that nothing leads to is one.
func compileSteps(t *testing.T, steps []string) []problem.Problem {
	t.Helper()
	_, problems := compile(t, `{"inputs": [{"name": "rows"}], "variables": {"team": "x"}, "steps": [`+strings.Join(steps, ",")+`]}`)
	return problems
}

func step(id, kind, block, more string) string {
	return `{"id": "` + id + `", "type": "` + kind + `", "` + kind + `": {` + block + `}` + more + `}`
}

func inline(id, spec, inputs string) string {
	return step(id, "subworkflow", `"inline": {`+spec+`}, "inputs": {`+inputs+`}`, "")
}

func plain(id, more string) string { return transform(id, "x", more) }
func gate(more string) string      { return step("a", "condition", `"expression": "inputs.rows"`, more) }
func fork(more string) string {
	return step("a", "switch", `"value": 1, "cases": ["red", "green"]`, more)
}

const overRows = `, "foreach": "{{ inputs.rows }}"`

func TestMistakesInOrderAndRepetition(t *testing.T) {
	a := plain("a", "")
	for want, steps := range map[string][]string{
		`steps.1.needs.0: there is no step "aa"`:                                 {a, plain("b", `, "needs": ["aa"]`)},
		`steps.0.needs: forms a cycle, so the step would wait for itself: a → a`: {plain("a", `, "needs": ["a"]`)},
		`b → c → b`:                                               {a, plain("b", `, "needs": ["c"], "next": "c"`), plain("c", "")},
		`steps.0.next: the step "b" has needs`:                    {plain("a", `, "next": "b"`), plain("b", `, "needs": ["a"]`)},
		`steps.0.runWhen: is about a step's needs`:                {plain("a", `, "runWhen": "always"`)},
		`steps.1.needs.0.branch: the step "a" doesn't branch`:     {a, plain("b", `, "needs": [{"step": "a", "branch": "true"}]`)},
		`has no branch "ture"; did you mean "true"?`:              {gate(""), plain("b", `, "needs": [{"step": "a", "branch": "ture"}]`)},
		`start: is required, because a route leads to every step`: {plain("a", `, "next": "b"`), plain("b", `, "next": "a"`)},

		`steps.1.elseOf: there is no step "c"`:                   {a, plain("b", `, "elseOf": "c"`)},
		`steps.1.elseOf: warning: the step "a" has no condition`: {a, plain("b", `, "elseOf": "a"`)},
		`steps.1.elseOf: makes the step its own else`:            {a, plain("b", `, "if": true, "elseOf": "b"`)},
		`steps.0.next: the step "b" is the else of "a"`:          {plain("a", `, "if": true, "next": "b"`), plain("b", `, "elseOf": "a"`)},
		`steps.0.if: must be a condition`:                        {plain("a", `, "if": [1]`)},

		`steps.0.onCase.gren: the step "a" has no branch "gren"; did you mean "green"?`: {fork(`, "onCase": {"gren": "b"}`), plain("b", "")},
		`steps.0.onCase.red: there is no step "b"`:                                      {fork(`, "onCase": {"red": "b"}`)},
		`steps.0.onCase: only a switch has cases`:                                       {gate(`, "onCase": {"true": "b"}`), plain("b", "")},
		`steps.0.ifTrue: only a condition or an approval`:                               {fork(`, "ifTrue": "b"`), plain("b", "")},

		`steps.0.foreach: must be a list`:                          {plain("a", `, "foreach": "inputs.rows"`)},
		`steps.0.foreach: item exists only in a step with foreach`: {plain("a", `, "foreach": "{{ item }}"`)},
		`steps.0.if: index exists only in`:                         {plain("a", overRows+`, "if": "index > 0"`)},
		`steps.0.concurrency: is about the items of a foreach`:     {plain("a", `, "concurrency": 2`)},
		`steps.0.ifTrue: the step "a" repeats`:                     {gate(overRows + `, "ifTrue": "b"`), plain("b", "")},
		`warning: steps.a.output is a list, so it has no "result"`: {gate(overRows), transform("b", "{{ steps.a.output.result }}", `, "needs": ["a"]`)},
		`round exists only in a step with a loop`:                  {transform("a", "{{ round }}", overRows)},
		`output exists only in a loop's until`:                     {transform("a", "{{ output }}", `, "loop": {}`)},
		`steps.0.loop.until: the workflow declares no input "n"`:   {plain("a", `, "loop": {"until": "round > inputs.n"}`)},

		`steps.0.subworkflow: needs either workflow or inline`:                     {step("a", "subworkflow", "", "")},
		`steps.1.subworkflow.inline.steps.0.transform.value: there is no step "a"`: {a, inline("b", `"steps": [`+transform("c", "{{ steps.a.output }}", "")+`]`, "")},
		`inline.steps.0.transform.value: the workflow declares no input "rows"`:    {inline("a", `"steps": [`+transform("c", "{{ inputs.rows }}", "")+`]`, "")},
		`steps.0.subworkflow.inputs.n: warning: is dropped`:                        {inline("a", `"steps": [`+a+`]`, `"n": 1`)},
		`inline.steps.0.type: a command step needs a workspace`:                    {inline("a", `"steps": [`+step("c", "command", `"command": "ls"`, "")+`]`, "")},

		`steps.1.transform.value: the step "a" doesn't come before "b"`:                        {a, transform("b", "{{ steps.a.output }}", "")},
		`steps.2.if: the step "b" doesn't come before "c"`:                                     {plain("a", `, "next": ["b", "c"]`), plain("b", ""), plain("c", `, "if": "tasks.b.output"`)},
		`env.PATH is not open to templates. The operator can list it in MILLRACE_TEMPLATE_ENV`: {transform("a", "{{ env.PATH }}", "")},
		`no variable "teem"; did you mean "team"?`:                                             {transform("a", "{{ vars.teem }}", "")},
		`a secret is allowed only in what is sent outward`:                                     {transform("a", "{{ secret.KEY }}", "")},
		`warning: there is no secret "KEY" yet`:                                                {step("a", "http", `"url": "https://a.test/{{ secret.KEY }}"`, "")},
	} {
		problems := compileSteps(t, steps)
		if len(problems) != 1 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("%s\n got %v\nwant %s", steps, problems, want)
		}
	}
}

func TestWhatTheLanguageAllows(t *testing.T) {
	for name, steps := range map[string][]string{
		"a join reads both branches": {plain("a", `, "next": ["b", "c"]`), plain("b", `, "next": "d"`), plain("c", `, "next": "d"`), transform("d", "{{ steps.b.output }}{{ steps.c.error }}", "")},
		"needs reach upstream":       {plain("a", ""), plain("b", `, "needs": ["a"]`), transform("c", "{{ tasks.a.output }}", `, "needs": ["b"], "runWhen": "always"`)},
		"an else reads its step":     {plain("a", `, "if": "input.rows"`), transform("b", "{{ steps.a.status }}", `, "elseOf": "a"`)},
		"a switch has a default":     {fork(`, "onCase": {"default": "b"}`), plain("b", ""), plain("c", `, "needs": [{"step": "a", "branch": "red"}]`)},
		"each item loops":            {transform("a", "{{ item }}{{ index }}{{ round }}{{ last }}", overRows+`, "loop": {"until": "output == item"}`)},
		"a child has the variables":  {inline("a", `"steps": [`+transform("a", "{{ vars.team }}{{ env.REGION }}", "")+`]`, "")},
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
		if got := fmt.Sprint(problems); want == "" != (len(problems) == 0) || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", steps[0], got, want)
		}
	}
}
