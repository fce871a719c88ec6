package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// WebhookTrigger starts a run for each request from another system.
var WebhookTrigger = &TriggerType{
	Name:      "webhook",
	Label:     "webhook",
	FormLabel: "REST webhook",
	Fields:    webhookFields,
	compile:   (*compiler).compileWebhook,
}

// Webhook returns the settings of the workflow's webhook, or nil if it has none.
func (t Triggers) Webhook() *Webhook { return settingsOf[Webhook](t, "webhook") }

// Webhook holds the settings of a WebhookTrigger.
type Webhook struct {
	// ByToken is set if senders send the secret itself instead of a signature.
	ByToken bool
	// KeepPayload makes the body the run's trigger data.
	KeepPayload bool
	// If is the condition that a delivery must meet. It may be nil.
	If *template.Tree
	// Key makes the deliveries for which it renders the same share one run. It may be nil.
	Key *template.Tree
}

var webhookFields = []field.Field{
	enabledField(false, "Whether a request from another system starts a run."),
	{
		Name:    "auth",
		Kind:    field.Choice,
		Default: "signature",
		Options: []string{"signature", "token"},
		Help:    "A token is for senders that can't sign.",
		Form: field.Form{
			Label: "Senders prove themselves by",
			OptionLabels: map[string]string{
				"signature": "A signature, as GitHub does",
				"token":     "The secret as a token, as GitLab does",
			},
		},
	},
	{
		Name:    "payload",
		Kind:    field.Bool,
		Default: false,
		Help:    "Keep the whole body, for templates to read as trigger.",
		Form:    field.Form{Label: "Keep the payload"},
	},
	{
		Name: "if",
		Help: "A condition on the body. A delivery that fails it starts no run.",
		Form: field.Form{Label: "Only if", Example: "trigger.action == 'opened'"},
	},
	{
		Name: "key",
		Help: "Deliveries with the same key share one run.",
		Form: field.Form{Example: "{{ trigger.order.id }}"},
	},
}

func (c *compiler) compileWebhook(spec *value.Object, at problem.Path) any {
	roots := []string{"trigger", "vars", "env", "now"}
	hook := &Webhook{
		ByToken:     spec.Text("auth") == "token",
		KeepPayload: spec.Bool("payload"),
		If:          c.compileCondition(spec.Get("if"), at.Key("if")),
	}
	c.refsBeforeRun(roots...).check(hook.If)
	if spec.Has("key") {
		hook.Key = c.compileKey(spec.Text("key"), at.Key("key"), roots...)
	}
	return hook
}
