package format_test

import (
	"slices"
	"strings"

	"pgregory.net/rapid"

	"millrace/app/core/format"
	"millrace/app/core/value"
)

// author writes random native specs that keep to what one format can say.
type author struct {
	*rapid.T
	format format.Format
}

var object = value.NewObject

func pick[T any](a author, from ...T) T { return rapid.SampledFrom(from).Draw(a.T, "pick") }

func (a author) may(formats ...format.Format) bool {
	return (a.format == format.Native || slices.Contains(formats, a.format)) && rapid.Bool().Draw(a.T, "may")
}

func (a author) maybe() bool { return a.may(a.format) }

func (a author) number(from ...string) any { return value.Number(pick(a, from...)) }

// text favours what YAML would take for something else.
func (a author) text() string {
	pieces := rapid.SampledFrom([]string{
		"a", "word", " ", "\n", "\t", "\r", ": ", " #", "- ", "---", "<<", "'", `"`, `\`, "|", "&", "*", "[", "é", "😀", "\u0085", "\u2028", "\uFEFF", "\x1b",
		"true", "null", "~", "1", "0x1F", ".5", "e3", "{{ run.id }}",
	})
	return strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(a.T, "text"), "")
}

func (a author) data(depth int) any {
	switch kind := pick(a, "text", "scalar", "list", "object"); {
	case kind == "list" && depth > 0:
		return []any{a.data(depth - 1), a.data(depth - 1)}
	case kind == "object" && depth > 0:
		return object(a.text(), a.data(depth-1), "type", a.data(depth-1))
	case kind == "text":
		return a.text()
	default:
		return pick(a, nil, true, "", any([]any{}), any(object()), a.number("0", "-1.10", "1e3", "8202522731445525542001"))
	}
}

func (a author) spec(depth int) *value.Object {
	spec := object("description", a.text(), "inputs", []any{
		object("name", "given", "type", "any", "default", a.data(2)),
		object("name", "size", "type", "dropdown", "options", []any{"S", "M"}, "label", a.text(), "required", a.maybe()),
	})
	settings := object("retry", object("maximumAttempts", a.number("1", "2", "4"), "backoffCoefficient", value.Int(1)))
	if a.may(format.Goagents) {
		settings.Set("timeoutSeconds", a.number("0.25", "90", "3600", "5400"))
		settings.Set("errorWorkflow", "alarm")
		spec.Set("variables", object("v", a.data(2)))
		spec.Set("triggers", pick(a,
			object("webhook", object("enabled", true, "auth", "token", "payload", a.maybe(), "key", "{{ trigger.id }}")),
			object("schedule", object("enabled", true, "cron", "0 6 * * 7", "timezone", "Asia/Tokyo", "overlap", true, "inputs", object("size", "S"))),
			object("poll", object("enabled", true, "intervalSeconds", value.Int(5), "http", object("apiCredential", "erp", "url", "/new"))),
		))
	}
	if a.may() {
		spec.Set("result", a.data(1))
	}
	ids := rapid.Permutation([]string{"a", "Next-up", "1", "true", "type", "steps", "inline"}).Draw(a.T, "ids")
	var steps []*value.Object
	for _, id := range ids[:pick(a, 1, 2, 4, 7)] {
		step := a.step(id, depth)
		// In a tasks file, an inline child always shares its parent's.
		if step.Has("command") || step.Object("subworkflow").Object("inline").Has("workspace") {
			spec.Set("workspace", object())
		}
		a.order(step, steps)
		steps = append(steps, step)
		spec.Set("steps", append(spec.List("steps"), step))
	}
	spec.Set("settings", settings)
	return spec
}

func (a author) step(id string, depth int) *value.Object {
	kind, block := a.work(depth)
	step := object("id", id, "name", a.text(), "type", kind, kind, block, "continueOnError", a.maybe())
	if a.maybe() && kind != "approval" {
		step.Set("timeoutSeconds", a.number("0.001", "1.5", "60", "3600", "86400"))
	}
	// A tool's own errors are retried only by a policy of its own, and in a tasks file every policy is that.
	if a.maybe() || kind == "tool" {
		step.Set("retry", object("maximumAttempts", a.number("1", "3"), "initialIntervalSeconds", a.number("0", "0.05", "1", "300")))
	}
	if a.maybe() {
		step.Set("if", pick[any](a, false, "inputs.given", "{{ inputs.size }} == 'S'"))
	}
	if a.may(format.Tasks) && kind != "condition" {
		step.Set("foreach", pick[any](a, "{{ inputs.given }}", []any{a.data(1)}))
		step.Set("concurrency", a.number("1", "8"))
	}
	if a.may(format.Tasks) && kind != "condition" {
		step.Set("loop", object("until", pick[any](a, nil, "round > 2"), "delaySeconds", a.number("0", "0.5")))
	}
	return step
}

func (a author) work(depth int) (kind string, block *value.Object) {
	if a.may(format.Goagents) {
		blocks := object(
			"http", object("method", "PUT", "apiCredential", "erp", "url", "/x", "body", []any{a.data(1)}, "expectStatus", []any{value.Int(201)}),
			"agent", object("prompt", a.text(), "shareSession", a.maybe()),
			"integration", object("provider", "slack", "action", "send-message", "apiCredential", pick(a, "slack", "chat"),
				"with", object("channel", a.text(), "message", a.text())),
			"condition", object("expression", "inputs.given"),
			"approval", object("onTimeout", "reject"),
			"delay", object("seconds", a.number("0.5", "60")),
		)
		kind = pick(a, blocks.Keys()...)
		return kind, blocks.Object(kind)
	}
	if depth > 0 && a.may(format.Tasks) {
		return "subworkflow", object("inline", a.spec(depth-1), "inputs", object("given", a.data(1)))
	}
	blocks := object(
		"transform", object("value", a.data(2)),
		"command", object("command", "echo "+pick(a, "a: b", "'#'", "{{ run.id }}\n  ls\n")),
		"prompt", object("prompt", a.text(), "agent", pick(a, "", "clerk"), "outputSchema", object("type", "object")),
		"tool", object("tool", "post/queue", "with", object("n", a.data(1))),
		"subworkflow", object("workflow", "child"),
	)
	kind = pick(a, blocks.Keys()...)
	return kind, blocks.Object(kind)
}

// order ties a step to some of those before it.
func (a author) order(step *value.Object, earlier []*value.Object) {
	for _, other := range earlier {
		switch id := other.Text("id"); {
		case !step.Has("needs") && !other.Has("next") && a.may():
			other.Set("next", step.Text("id"))
			return
		case other.Has("if") && a.may(format.Tasks):
			step.Set("elseOf", id)
			return
		case other.Has("condition") && a.maybe():
			step.Set("needs", append(step.List("needs"), object("step", id, "branch", pick(a, "true", "false"))))
		case a.maybe():
			step.Set("needs", append(step.List("needs"), id))
		}
	}
	if step.Has("needs") {
		step.Set("runWhen", "any")
		if a.may(format.Tasks) {
			step.Set("runWhen", pick(a, "all", "always"))
		}
	}
}
