package format

// A goagents or tasks file is read in two steps. It is checked against the format's own field declarations, and then
// a native spec is built from its parts. Each part remembers where it stood, so that a problem which is found in the
// native spec can be reported at its place in the file.

import (
	"strconv"
	"strings"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// defaultTimeoutSeconds is the timeout of a step that names none, in both the goagents and the tasks format.
const defaultTimeoutSeconds = value.Number("3600")

// source is a place in the file that is being translated, with the value there if there is one.
type source struct {
	value   any
	present bool
	lines   *lineTree
	at      problem.Path
}

func newSource(doc document) source { return source{value: doc.value, present: true, lines: doc.lines} }

// get returns a member or an item, which need not be present.
func (s source) get(key string) source {
	v, present := value.Child(s.value, key)
	return source{value: v, present: present, lines: s.lines.at(problem.Path{key}), at: s.at.Key(key)}
}

// with returns another value in the same place.
func (s source) with(v any) source {
	return source{value: v, present: true, lines: &lineTree{line: s.lines.line}, at: s.at}
}

// convert changes the value if it is present.
func (s source) convert(change func(any) any) source {
	if !s.present {
		return s
	}
	return s.with(change(s.value))
}

// or returns s if it is present, and otherwise the fallback.
func (s source) or(fallback source) source {
	if s.present {
		return s
	}
	return fallback
}

// unless treats the given scalar as if the value were left out.
func (s source) unless(scalar any) source {
	if s.value == scalar {
		s.present = false
	}
	return s
}

func (s source) items() []source {
	list, _ := s.value.([]any)
	items := make([]source, len(list))
	for i := range items {
		items[i] = s.get(strconv.Itoa(i))
	}
	return items
}

func (s source) keys() []string {
	object, _ := s.value.(*value.Object)
	return object.Keys()
}

func (s source) text() string { return value.Text(s.value) }

// checked checks an object against its fields, and returns it with only the valid members.
func (s source) checked(fields []field.Field, check field.Checker) source {
	s.value = check.Object(fields, s.value, s.at)
	return s
}

// document returns the value, ready to be put anywhere in a native spec.
func (s source) document() document {
	lines := &lineTree{line: s.lines.line, children: s.lines.children, moved: true, origin: s.at}
	return document{value: s.value, lines: lines}
}

// target is an object of the native spec that is being built.
type target struct{ document }

// newTarget returns an empty object whose problems are reported at from.
func newTarget(from source) target {
	return target{document: from.with(value.NewObject()).document()}
}

// set copies a source if it is present.
func (t target) set(key string, from source) {
	if from.present {
		t.attach(key, from.document())
	}
}

// setOrReserve is set for a field that may be required. If the source is absent, it still records its place,
// so that the missing field is reported under the name that the file would use.
func (t target) setOrReserve(key string, from source) {
	t.lines.set(key, from.document().lines)
	t.set(key, from)
}

func (t target) attach(key string, d document) {
	t.object().Set(key, d.value)
	t.lines.set(key, d.lines)
}

// child returns the object under key. If there is none yet, it adds one whose problems are reported at from.
func (t target) child(key string, from source) target {
	if !t.object().Has(key) {
		t.attach(key, newTarget(from).document)
	}
	return target{document: document{value: t.object().Get(key), lines: t.lines.children[key]}}
}

// setIn is set in the object under block, which is added only if the source is present.
func (t target) setIn(block, key string, from source) {
	if from.present {
		t.child(block, from).set(key, from)
	}
}

func (t target) setList(key string, from source, items []document) {
	list := from.with([]any{}).document()
	for _, item := range items {
		list.append(item)
	}
	t.attach(key, list)
}

// setSteps sets a spec's steps, and raises maxSteps so that a run can visit them all.
// Neither format can loop back, or raise that limit itself.
func (t target) setSteps(from source, steps []document) {
	t.setList("steps", from, steps)
	if len(steps) > workflow.DefaultMaxSteps {
		t.setIn("settings", "maxSteps", from.with(value.Int(min(len(steps), workflow.MaxDeclaredSteps))))
	}
}

// setStubType makes a valid step of one whose type is missing or wrong, which has been reported.
// The step keeps its id, so that the steps which name it are not reported too.
func (t target) setStubType(from source) {
	t.set("type", from.with(workflow.Transform.Name))
	t.child(workflow.Transform.Name, from).set("value", from.with(nil))
}

// setDefaultRetry sets the policy that both formats start from: fixed intervals, and no retry unless retries says so.
func (t target) setDefaultRetry(settings, retries source) {
	one := retries.with(value.Int(1))
	policy := t.child("settings", settings).child("retry", retries)
	policy.set("maximumAttempts", retries.convert(retriesToAttempts).or(one))
	policy.set("backoffCoefficient", one)
}

// retriesToAttempts adds the first attempt to a checked number of retries.
func retriesToAttempts(retries any) any { return value.Int(int(retries.(value.Number).Float()) + 1) }

func inSeconds(d time.Duration) value.Number {
	return value.Number(strconv.FormatFloat(d.Seconds(), 'f', -1, 64))
}

// wording puts the messages about a native spec into each format's own terms.
var wording = map[Format]*strings.Replacer{
	Native: strings.NewReplacer(),
	Goagents: strings.NewReplacer(
		"the approval's own timeoutSeconds", "config.timeout_seconds",
		"names an apiCredential", "names an api_credential",
		"either workflow or", "either workflow_id or",
		"beside workflow;", "beside workflow_id;",
	),
	Tasks: strings.NewReplacer(
		`step "`, `task "`,
		"a step ", "a task ",
		"a step,", "a task,",
		"the step ", "the task ",
		"this step ", "this task ",
		"one step", "one task",
		"steps in all", "tasks in all",
		`mean "steps.`, `mean "tasks.`,
		"inputs, steps, vars", "inputs, tasks",
		"one of these links", "one of these links; a task without needs waits for the one above it",
	),
}
