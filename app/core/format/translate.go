package format

import (
	"strconv"
	"strings"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Another format is read by checking it against its own declarations, and then building the
// native spec of its parts. Each part remembers where it stood, for the native check's problems.

// A step of either format that names no timeout gets this one.
const foreignTimeout = value.Number("3600")

// source is a value in a file, and where it stands.
type source struct {
	value   any
	present bool
	lines   *lines
	at      problem.Path
}

func (s source) get(key string) source {
	v, present := value.Child(s.value, key)
	return source{v, present, s.lines.at(problem.Path{key}), s.at.Key(key)}
}

// as is another value in the same place.
func (s source) as(v any) source { return source{v, true, &lines{line: s.lines.line}, s.at} }

// convert is as, for a source that is there.
func (s source) convert(change func(any) any) source {
	if !s.present {
		return s
	}
	return s.as(change(s.value))
}

func (s source) or(other source) source {
	if s.present {
		return s
	}
	return other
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
	o, _ := s.value.(*value.Object)
	return o.Keys()
}

func (s source) text() string { return value.Text(s.value) }

// checked is what is valid of an object, in the same place.
func (s source) checked(fields []field.Field, check field.Checker) source {
	s.value = check.Object(fields, s.value, s.at)
	return s
}

// target is an object of the native spec that is being built.
type target struct{ document }

func newTarget(from source) target {
	return target{document{value.NewObject(), &lines{line: from.lines.line, origin: from.at, moved: true}}}
}

func (t target) object() *value.Object { return t.value.(*value.Object) }

// set copies a source that is there.
func (t target) set(key string, from source) {
	if from.present {
		t.attach(key, from.document())
	}
}

// expect is set for a field that may be required: if it isn't there, it is missed under its own name.
func (t target) expect(key string, from source) {
	t.lines.set(key, from.document().lines)
	t.set(key, from)
}

func (t target) attach(key string, d document) {
	t.object().Set(key, d.value)
	t.lines.set(key, d.lines)
}

// child is the object under key. It is made, standing for from, when it is first asked for.
func (t target) child(key string, from source) target {
	if !t.object().Has(key) {
		t.attach(key, newTarget(from).document)
	}
	return target{document{t.object().Get(key), t.lines.children[key]}}
}

// setIn is set in the object under block, which is made only if there is something to set.
func (t target) setIn(block, key string, from source) {
	if from.present {
		t.child(block, from).set(key, from)
	}
}

func (t target) setList(key string, from source, items []document) {
	list := from.as([]any{}).document()
	for _, item := range items {
		list.append(item)
	}
	t.attach(key, list)
}

// setSteps also lets a run visit them all. Neither format can loop back, or raise that limit itself.
func (t target) setSteps(from source, steps []document) {
	t.setList("steps", from, steps)
	if len(steps) > workflow.DefaultMaxSteps {
		t.setIn("settings", "maxSteps", from.as(value.Int(min(len(steps), workflow.MaxDeclaredSteps))))
	}
}

func (s source) document() document {
	return document{s.value, &lines{line: s.lines.line, children: s.lines.children, origin: s.at, moved: true}}
}

// standIn keeps the id of a step whose kind is in doubt, so that what names it isn't reported too.
func (t target) standIn(from source) {
	t.set("type", from.as(workflow.Transform.Name))
	t.child(workflow.Transform.Name, from).set("value", from.as(nil))
}

// startRetries sets the policy that both formats start from: no retry, and fixed intervals.
func (t target) startRetries(settings, retries source) {
	policy := t.child("settings", settings).child("retry", retries)
	policy.set("maximumAttempts", retries.convert(plusOne).or(retries.as(value.Int(1))))
	policy.set("backoffCoefficient", retries.as(value.Int(1)))
}

func plusOne(retries any) any { return value.Int(int(retries.(value.Number).Float()) + 1) }

func seconds(d time.Duration) value.Number {
	return value.Number(strconv.FormatFloat(d.Seconds(), 'f', -1, 64))
}

// wording puts the native check's messages into a format's own words.
var wording = map[Format]*strings.Replacer{
	Native: strings.NewReplacer(),
	Goagents: strings.NewReplacer(
		"the approval's own timeoutSeconds", "config.timeout_seconds",
		"names an apiCredential", "names an api_credential",
		"either workflow or", "either workflow_id or",
		"beside workflow;", "beside workflow_id;",
	),
	Tasks: strings.NewReplacer(
		`step "`, `task "`, "a step ", "a task ", "a step,", "a task,", "the step ", "the task ", "this step ", "this task ", "one step", "one task",
		"steps in all", "tasks in all", `mean "steps.`, `mean "tasks.`, "inputs, steps, vars", "inputs, tasks",
		"one of these links", "one of these links; a task without needs waits for the one above it",
	),
}
