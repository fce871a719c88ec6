package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// ChatTrigger gives a workflow a chat page, on which each message starts a run.
var ChatTrigger = &TriggerType{
	Name:      "chat",
	Label:     "chat",
	FormLabel: "Chat page",
	Fields: []field.Field{
		enabledField(false, "Whether members can chat with it. "+
			"Each message is a run, and goes into the input named message, or the first that is text."),
	},
	compile: (*compiler).compileChat,
}

// Chat reports whether the workflow has a chat page.
func (t Triggers) Chat() bool { return t.Has(ChatTrigger) }

func (c *compiler) compileChat(spec *value.Object, at problem.Path) any {
	if spec.Bool("enabled") && c.def.ChatInput() == "" && c.outer == nil && !c.stored {
		c.Errorf(at.Key("enabled"), `needs an input that takes the message. Add one of type text, named "message"`)
	}
	return noSettings{}
}
