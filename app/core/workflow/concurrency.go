package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Concurrency bounds how many of a workflow's runs go at once.
type Concurrency struct {
	// Limit is 0 if there is no limit.
	Limit int
	// Key may be nil. With a key, the limit applies separately to each value that the key renders to.
	Key *template.Tree
}

var concurrencyFields = []field.Field{
	{
		Name:     "limit",
		Kind:     field.Integer,
		Required: true,
		Min:      1,
		Max:      100_000,
		Help:     "Say how many. The others wait their turn.",
	},
	{
		Name: "key",
		Help: "Runs count together only if theirs is the same.",
		Form: field.Form{Example: "{{ inputs.customer }}"},
	},
}

// compileConcurrency needs the triggers to have been compiled, since the key may read what they provide.
func (c *compiler) compileConcurrency(spec *value.Object) {
	c.def.Concurrency.Limit = int(spec.Float("limit"))
	if !spec.Has("key") {
		return
	}
	at := problem.Path{"settings", "concurrency", "key"}
	key := template.Compile(strings.TrimSpace(spec.Text("key")), at, c.List)
	c.def.Concurrency.Key = key
	refs := c.refsBeforeRun("inputs", "input", "trigger", "request", "vars", "env", "now")
	refs.check(key)

	triggers := c.def.Triggers
	hasDefault := strings.Contains(spec.Text("key"), "default")
	switch {
	case refs.reads.Trigger && triggers.Webhook() != nil && !triggers.Webhook().KeepPayload:
		c.Errorf(at, "reads trigger, which a webhook's run has only with triggers.webhook.payload; set that, or use an input")
	case refs.reads.Request && (triggers.Webhook() == nil || !triggers.Webhook().KeepPayload):
		c.Errorf(at, "reads request, which only a webhook's run has, with triggers.webhook.payload; set that, or use an input")
	case triggers.Schedule() != nil && slices.ContainsFunc(key.Refs, isMissingInTick) && !hasDefault:
		c.Errorf(at, `reads what a tick's trigger doesn't have, so no scheduled run could start; `+
			`use an input, or add | default("")`)
	case key.Template().IsLiteral():
		c.Warnf(at, `has no placeholder, so all of this workflow's runs count together; `+
			`write it like "{{ inputs.customer }}", or leave it out`)
	}
}

// isMissingInTick reports whether a reference reads trigger data that a scheduled run doesn't have.
func isMissingInTick(ref template.Ref) bool {
	return len(ref.Path) > 1 && (ref.Path[0] == "request" || ref.Path[0] == "trigger" && ref.Path[1] != "scheduledAt")
}
