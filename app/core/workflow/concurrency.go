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
	// Limit is 0 if there is none.
	Limit int
	// Key may be nil. With one, the limit holds for each value that it comes to.
	Key *template.Tree
}

var concurrencyFields = []field.Field{
	{Name: "limit", Kind: field.Integer, Required: true, Min: 1, Max: 100_000, Help: "Say how many. The others wait their turn."},
	{Name: "key", Form: field.Form{Example: "{{ inputs.customer }}"}, Help: "Runs count together only if theirs is the same."},
}

func (c *compiler) compileConcurrency(o *value.Object) {
	if c.def.Concurrency.Limit = int(o.Float("limit")); !o.Has("key") {
		return
	}
	at, site := problem.Path{"settings", "concurrency", "key"}, c.beforeRun("inputs", "input", "trigger", "vars", "env", "now")
	key := template.Compile(strings.TrimSpace(o.Text("key")), at, c.List)
	site.check(key)
	c.def.Concurrency.Key = key
	if hook := c.def.Triggers.Webhook; site.reads.Trigger && hook != nil && !hook.KeepPayload {
		c.Errorf(at, "reads trigger, which a webhook's run has only with triggers.webhook.payload; set that, or use an input")
	} else if c.def.Triggers.Schedule != nil && slices.ContainsFunc(key.Refs, isNoTick) && !strings.Contains(o.Text("key"), "default") {
		c.Errorf(at, `reads what a tick's trigger doesn't have, so no scheduled run could start; use an input, or add | default("")`)
	} else if key.Template().IsLiteral() {
		c.Warnf(at, `has no placeholder, so all of this workflow's runs count together; write it like "{{ inputs.customer }}", or leave it out`)
	}
}

func isNoTick(ref template.Ref) bool {
	return len(ref.Path) > 1 && ref.Path[0] == "trigger" && ref.Path[1] != "scheduledAt"
}
