package workflow

import (
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Triggers says how runs may start. A trigger that is not enabled is false or nil.
type Triggers struct {
	Manual, Chat, MCP bool
	Webhook           *Webhook
	Schedule          *Schedule
	Poll              *Poll
}

// triggerFields declares the members of a spec's triggers, one for each kind.
var triggerFields = []field.Field{
	manualTrigger,
	webhookTrigger,
	scheduleTrigger,
	pollTrigger,
	chatTrigger,
	mcpTrigger,
}

var manualTrigger = field.Field{
	Name:   "manual",
	Kind:   field.Object,
	Fields: []field.Field{enabledField(true, "Whether people may start a run by hand.")},
	Form:   field.Form{Label: "Run button in this website"},
}

var chatTrigger = field.Field{
	Name: "chat",
	Kind: field.Object,
	Fields: []field.Field{
		enabledField(false, "Whether members can chat with it. "+
			"Each message is a run, and goes into the input named message, or the first that is text."),
	},
	Form: field.Form{Label: "Chat page"},
}

var mcpTrigger = field.Field{
	Name:   "mcp",
	Kind:   field.Object,
	Fields: []field.Field{enabledField(false, "Whether it is one of the tools at /mcp.")},
	Form:   field.Form{Label: "Tool for MCP clients"},
}

// enabledField declares the switch that every trigger has.
func enabledField(byDefault bool, help string) field.Field {
	return field.Field{Name: "enabled", Kind: field.Bool, Default: byDefault, Help: help}
}

// TriggerFields declares the settings of one kind of trigger.
func TriggerFields(kind string) []field.Field {
	trigger, _ := field.Find(triggerFields, kind)
	return trigger.Fields
}

func (c *compiler) compileTriggers(triggers *value.Object) {
	c.def.Triggers = Triggers{
		Manual:   field.WithDefaults(manualTrigger.Fields, triggers.Object("manual")).Bool("enabled"),
		Chat:     triggers.Object("chat").Bool("enabled"),
		MCP:      triggers.Object("mcp").Bool("enabled"),
		Webhook:  compileTrigger(triggers, "webhook", c.compileWebhook),
		Schedule: compileTrigger(triggers, "schedule", c.compileSchedule),
		Poll:     compileTrigger(triggers, "poll", c.compilePoll),
	}
	if c.def.Triggers.Chat && c.def.ChatInput() == "" && c.outer == nil && !c.stored {
		at := problem.Path{"triggers", "chat", "enabled"}
		c.Errorf(at, `needs an input that takes the message. Add one of type text, named "message"`)
	}
}

// compileTrigger returns nil for a trigger that is absent or switched off. It compiles one that is off all the
// same, to report its mistakes. The compile function should ask for missing settings only if the trigger is on.
func compileTrigger[T any](triggers *value.Object, kind string, compile func(*value.Object, problem.Path) *T) *T {
	if !triggers.Has(kind) {
		return nil
	}
	spec := field.WithDefaults(TriggerFields(kind), triggers.Object(kind))
	compiled := compile(spec, problem.Path{"triggers", kind})
	if !spec.Bool("enabled") {
		return nil
	}
	return compiled
}

// compileKey compiles a template that tells deliveries or items apart, and may read only the given roots.
// It refuses a key that is the same for everything, which is mostly a path without its braces.
func (c *compiler) compileKey(text string, at problem.Path, roots ...string) *template.Tree {
	key := template.Compile(strings.TrimSpace(text), at, c.List)
	if key.Template().IsLiteral() {
		c.Errorf(at, `has no placeholder, so it would be the same every time; write it like "{{ %s.id }}"`, roots[0])
	}
	c.refsBeforeRun(roots...).check(key)
	return key
}
