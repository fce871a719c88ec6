package format_test

import (
	"slices"
	"strings"

	"pgregory.net/rapid"

	"millrace/app/core/format"
	"millrace/app/core/value"
)

// specGenerator makes random native specs that one format can express.
type specGenerator struct {
	*rapid.T
	format format.Format
}

var object = value.NewObject

func pick[T any](g specGenerator, from ...T) T { return rapid.SampledFrom(from).Draw(g.T, "pick") }

// maybeIn is true at random if the generator's format is native or one of those given, and otherwise false.
func (g specGenerator) maybeIn(formats ...format.Format) bool {
	return (g.format == format.Native || slices.Contains(formats, g.format)) && rapid.Bool().Draw(g.T, "maybeIn")
}

func (g specGenerator) maybe() bool { return g.maybeIn(g.format) }

func (g specGenerator) number(from ...string) any { return value.Number(pick(g, from...)) }

// text returns a text that favours what YAML would take for something else.
func (g specGenerator) text() string {
	pieces := rapid.SampledFrom([]string{
		"a", "word", " ", "\n", "\t", "\r", ": ", " #", "- ", "---", "<<", "'", `"`, `\`, "|", "&", "*", "[",
		"é", "😀", "\u0085", "\u2028", "\uFEFF", "\x1b",
		"true", "null", "~", "1", "0x1F", ".5", "e3", "{{ run.id }}",
	})
	return strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(g.T, "text"), "")
}

func (g specGenerator) data(depth int) any {
	switch kind := pick(g, "text", "scalar", "list", "object"); {
	case kind == "list" && depth > 0:
		return []any{g.data(depth - 1), g.data(depth - 1)}
	case kind == "object" && depth > 0:
		return object(g.text(), g.data(depth-1), "type", g.data(depth-1))
	case kind == "text":
		return g.text()
	default:
		return pick[any](g, nil, true, "", []any{}, object(), g.number("0", "-1.10", "1e3", "8202522731445525542001"))
	}
}

func (g specGenerator) spec(depth int) *value.Object {
	spec := object("description", g.text(), "inputs", []any{
		object("name", "given", "type", "any", "default", g.data(2)),
		object("name", "size", "type", "dropdown", "options", []any{"S", "M"}, "label", g.text(), "required", g.maybe()),
	})
	settings := object("retry", object("maximumAttempts", g.number("1", "2", "4"), "backoffCoefficient", value.Int(1)))
	if g.maybeIn(format.Goagents) {
		settings.Set("timeoutSeconds", g.number("0.25", "90", "3600", "5400"))
		settings.Set("errorWorkflow", "alarm")
		spec.Set("variables", object("v", g.data(2)))
		spec.Set("triggers", g.triggers())
	}
	if g.maybeIn() {
		spec.Set("result", g.data(1))
	}
	ids := rapid.Permutation([]string{"a", "Next-up", "1", "true", "type", "steps", "inline"}).Draw(g.T, "ids")
	var steps []*value.Object
	for _, id := range ids[:pick(g, 1, 2, 4, 7)] {
		step := g.step(id, depth)
		// In a tasks file, an inline child always shares its parent's workspace.
		if step.Has("command") || step.Object("subworkflow").Object("inline").Has("workspace") {
			spec.Set("workspace", object())
		}
		g.connect(step, steps)
		steps = append(steps, step)
		spec.Set("steps", append(spec.List("steps"), step))
	}
	spec.Set("settings", settings)
	return spec
}

func (g specGenerator) triggers() *value.Object {
	webhook := object("enabled", true, "auth", "token", "payload", g.maybe(), "key", "{{ trigger.id }}")
	schedule := object("enabled", true, "cron", "0 6 * * 7", "timezone", "Asia/Tokyo", "overlap", true)
	schedule.Set("inputs", object("size", "S"))
	poll := object("enabled", true, "intervalSeconds", value.Int(5), "http", object("apiCredential", "erp", "url", "/new"))
	return pick(g, object("webhook", webhook), object("schedule", schedule), object("poll", poll))
}

func (g specGenerator) step(id string, depth int) *value.Object {
	kind, block := g.typeAndBlock(depth)
	step := object("id", id, "name", g.text(), "type", kind, kind, block, "continueOnError", g.maybe())
	if g.maybe() && kind != "approval" {
		step.Set("timeoutSeconds", g.number("0.001", "1.5", "60", "3600", "86400"))
	}
	// A tool's own errors are retried only by a policy of its own, and in a tasks file every policy is that.
	if g.maybe() || kind == "tool" {
		step.Set("retry", object(
			"maximumAttempts", g.number("1", "3"),
			"initialIntervalSeconds", g.number("0", "0.05", "1", "300"),
		))
	}
	if g.maybe() {
		step.Set("if", pick[any](g, false, "inputs.given", "{{ inputs.size }} == 'S'"))
	}
	if g.maybeIn(format.Tasks) && kind != "condition" {
		step.Set("foreach", pick[any](g, "{{ inputs.given }}", []any{g.data(1)}))
		step.Set("concurrency", g.number("1", "8"))
	}
	if g.maybeIn(format.Tasks) && kind != "condition" {
		step.Set("loop", object("until", pick[any](g, nil, "round > 2"), "delaySeconds", g.number("0", "0.5")))
	}
	return step
}

func (g specGenerator) typeAndBlock(depth int) (kind string, block *value.Object) {
	if g.maybeIn(format.Goagents) {
		blocks := object(
			"http", object("method", "PUT", "apiCredential", "erp", "url", "/x",
				"body", []any{g.data(1)}, "expectStatus", []any{value.Int(201)}),
			"agent", object("prompt", g.text(), "shareSession", g.maybe()),
			"integration", object("provider", "slack", "action", "send-message", "apiCredential", pick(g, "slack", "chat"),
				"with", object("channel", g.text(), "message", g.text())),
			"condition", object("expression", "inputs.given"),
			"approval", object("onTimeout", "reject"),
			"delay", object("seconds", g.number("0.5", "60")),
		)
		kind = pick(g, blocks.Keys()...)
		return kind, blocks.Object(kind)
	}
	if depth > 0 && g.maybeIn(format.Tasks) {
		return "subworkflow", object("inline", g.spec(depth-1), "inputs", object("given", g.data(1)))
	}
	blocks := object(
		"transform", object("value", g.data(2)),
		"command", object("command", "echo "+pick(g, "a: b", "'#'", "{{ run.id }}\n  ls\n")),
		"prompt", object("prompt", g.text(), "agent", pick(g, "", "clerk"), "outputSchema", object("type", "object")),
		"tool", object("tool", "post/queue", "with", object("n", g.data(1))),
		"subworkflow", object("workflow", "child"),
	)
	kind = pick(g, blocks.Keys()...)
	return kind, blocks.Object(kind)
}

// connect makes a step follow some of those before it.
func (g specGenerator) connect(step *value.Object, earlier []*value.Object) {
	for _, other := range earlier {
		switch id := other.Text("id"); {
		case !step.Has("needs") && !other.Has("next") && g.maybeIn():
			other.Set("next", step.Text("id"))
			return
		case other.Has("if") && g.maybeIn(format.Tasks):
			step.Set("elseOf", id)
			return
		case other.Has("condition") && g.maybe():
			step.Set("needs", append(step.List("needs"), object("step", id, "branch", pick(g, "true", "false"))))
		case g.maybe():
			step.Set("needs", append(step.List("needs"), id))
		}
	}
	if step.Has("needs") {
		step.Set("runWhen", "any")
		if g.maybeIn(format.Tasks) {
			step.Set("runWhen", pick(g, "all", "always"))
		}
	}
}
