package workflow

import (
	"strings"
	"time"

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

// The ways in which a sender proves that it knows a webhook's secret.
const (
	AuthSignature = "signature"
	AuthToken     = "token"
	AuthStripe    = "stripe"
	AuthSlack     = "slack"
	AuthShopify   = "shopify"
	AuthStandard  = "standard"
	AuthHMAC      = "hmac"
	AuthURL       = "url"
)

// WebhookAuths lists the values of triggers.webhook.auth.
var WebhookAuths = []string{AuthSignature, AuthToken, AuthStripe, AuthSlack, AuthShopify, AuthStandard, AuthHMAC, AuthURL}

// WebhookMethods lists the HTTP methods that a webhook can be set to take.
var WebhookMethods = []string{"POST", "GET", "PUT", "PATCH", "DELETE"}

// HMAC says where and how a sender writes the signature of a body.
type HMAC struct{ Header, Algorithm, Encoding, Prefix string }

// Webhook holds the settings of a WebhookTrigger.
type Webhook struct {
	// Auth is one of WebhookAuths.
	Auth string
	// HMAC applies if Auth is AuthHMAC.
	HMAC HMAC
	// Methods lists the HTTP methods that it takes.
	Methods []string
	// Wait is how long a request is held for the reply of a respond step.
	Wait time.Duration
	// KeepPayload makes the body the run's trigger data, and keeps the request with it.
	KeepPayload bool
	// If is the condition that a delivery must meet. It may be nil.
	If *template.Tree
	// IfText is that condition as it was written.
	IfText string
	// Key makes the deliveries for which it renders the same share one run. It may be nil.
	Key *template.Tree
}

var hmacFields = []field.Field{
	{
		Name:     "header",
		Required: true,
		Pattern:  field.NewPattern(`[A-Za-z0-9_-]+`, "letters, digits, - and _"),
		Help:     "Name the header that has the signature.",
		Form:     field.Form{Example: "X-Signature"},
	},
	{
		Name:    "algorithm",
		Kind:    field.Choice,
		Default: "sha256",
		Options: []string{"sha256", "sha1", "sha384", "sha512"},
		Help:    "The hash that the sender signs with.",
	},
	{
		Name:    "encoding",
		Kind:    field.Choice,
		Default: "hex",
		Options: []string{"hex", "base64"},
		Help:    "How the signature is written.",
	},
	{Name: "prefix", Help: "What comes before the signature in the header.", Form: field.Form{Example: "sha256="}},
}

var webhookFields = []field.Field{
	enabledField(false, "Whether a request from another system starts a run."),
	{
		Name:    "auth",
		Kind:    field.Choice,
		Default: AuthSignature,
		Options: WebhookAuths,
		Help:    "A token is for senders that can't sign.",
		Form: field.Form{
			Label: "Senders prove themselves by",
			OptionLabels: map[string]string{
				AuthSignature: "A signature, as GitHub does",
				AuthToken:     "The secret as a token, as GitLab does",
				AuthStripe:    "Stripe's signature",
				AuthSlack:     "Slack's signature",
				AuthShopify:   "Shopify's signature",
				AuthStandard:  "Standard Webhooks, or Svix",
				AuthHMAC:      "Another signature of the body (HMAC)",
				AuthURL:       "The secret in the address",
			},
		},
	},
	{
		Name:   "hmac",
		Kind:   field.Object,
		Fields: hmacFields,
		Help:   "How the sender signs, if auth is hmac.",
		Form:   field.Form{Label: "The signature", Applies: field.When("auth", AuthHMAC)},
	},
	{
		Name:    "payload",
		Kind:    field.Bool,
		Default: false,
		Help:    "Keep the whole body and the headers, for templates to read as trigger and request.",
		Form:    field.Form{Label: "Keep the payload"},
	},
	{
		Name: "if",
		Help: "A condition on the body or the request. A delivery that fails it starts no run.",
		Form: field.Form{Label: "Only if", Example: "trigger.action == 'opened'"},
	},
	{
		Name: "key",
		Help: "Deliveries with the same key share one run.",
		Form: field.Form{Example: "{{ trigger.order.id }}"},
	},
	{
		Name:   "methods",
		Kind:   field.List,
		Item:   &field.Field{Kind: field.Choice, Options: WebhookMethods},
		Single: true,
		Help:   "The HTTP methods that it takes. By default that is only POST. For GET, the query is the body.",
	},
	{
		Name:    "waitSeconds",
		Kind:    field.Number,
		Default: value.Int(30),
		Max:     300,
		Help:    "How long a request is held for a respond step to answer it.",
		Form:    field.Form{Label: "Wait for a reply (seconds)"},
	},
}

func (c *compiler) compileWebhook(spec *value.Object, at problem.Path) any {
	roots := []string{"trigger", "request", "vars", "env", "now"}
	spec = field.WithDefaults(webhookFields, spec)
	hook := &Webhook{
		Auth:        spec.Text("auth"),
		HMAC:        c.compileHMAC(spec, at),
		Methods:     field.Texts(spec.Get("methods")),
		Wait:        time.Duration(spec.Float("waitSeconds") * float64(time.Second)),
		KeepPayload: spec.Bool("payload"),
		If:          c.compileCondition(spec.Get("if"), at.Key("if")),
		IfText:      strings.TrimSpace(value.Text(spec.Get("if"))),
	}
	if len(hook.Methods) == 0 {
		hook.Methods = []string{"POST"}
	}
	c.refsBeforeRun(roots...).check(hook.If)
	if spec.Has("key") {
		hook.Key = c.compileKey(spec.Text("key"), at.Key("key"), roots...)
	}
	return hook
}

func (c *compiler) compileHMAC(hook *value.Object, at problem.Path) HMAC {
	isChosen := hook.Text("auth") == AuthHMAC
	if isChosen && !hook.Has("hmac") {
		c.Errorf(at.Key("hmac"), "is required if auth is hmac; name the header that has the signature, as in {header: X-Signature}")
	}
	if !isChosen && hook.Has("hmac") {
		c.Warnf(at.Key("hmac"), "has no effect unless auth is hmac; set that, or remove this")
	}
	spec := field.WithDefaults(hmacFields, hook.Object("hmac"))
	return HMAC{
		Header:    spec.Text("header"),
		Algorithm: spec.Text("algorithm"),
		Encoding:  spec.Text("encoding"),
		Prefix:    spec.Text("prefix"),
	}
}

func (c refChecker) checkRequestRef(ref template.Ref) {
	c.reads.Request = true
	c.checkSecondKey(ref, []string{"method", "query", "headers"}, "request has no %q%s")
	if len(ref.Path) > 2 && ref.Path[1] == "headers" && ref.Path[2] != strings.ToLower(ref.Path[2]) {
		c.Errorf(ref.At, "the names in request.headers are in lower case; write %q", strings.ToLower(ref.Path[2]))
	}
}
