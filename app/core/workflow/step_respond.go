package workflow

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Respond answers the request that started the run.
var Respond = &StepType{
	Name:          "respond",
	Label:         "Respond",
	Icon:          "send",
	About:         "Answers the webhook or the form that started the run.",
	Fields:        respondFields,
	SummaryFields: []string{"status", "body"},
	Queue:         QuickQueue,
	Pure:          true,
	Responds:      true,
	output: objectOutput(
		field.Field{Name: "status", Kind: field.Integer},
		field.Field{Name: "headers", Kind: field.Map},
		field.Field{Name: "body", Kind: field.Any},
	),
	check: checkRespond,
}

// None of these is Outward. A reply is stored, so that a repeat gets it too, and therefore it can't read secrets.
var respondFields = []field.Field{
	{
		Name:     "status",
		Kind:     field.Integer,
		Default:  value.Int(200),
		Min:      200,
		Max:      599,
		Template: true,
		Strict:   true,
	},
	{
		Name:     "headers",
		Kind:     field.Map,
		Item:     &field.Field{},
		Template: true,
		Strict:   true,
	},
	{
		Name:     "body",
		Kind:     field.Any,
		Template: true,
		Strict:   true,
		Help:     "Text or a file is sent as it is, and fields or a list as JSON. A form shows text as Markdown.",
		Form:     field.Form{Multiline: true},
	},
}

// Responds reports whether a step of the workflow answers the request that started its run.
func (d *Definition) Responds() bool {
	return slices.ContainsFunc(d.Steps, func(s *Step) bool { return s.Type.Responds })
}

// reservedHeaders lists the headers that a reply may not have. It comes from the address that the pages have too.
var reservedHeaders = []struct {
	names  *field.Pattern
	reason string
}{
	{
		names:  field.NewPattern(`set-cookie2?|clear-site-data|set-login`, ""),
		reason: "would change the cookies of Millrace's own address",
	},
	{
		names: field.NewPattern(`(x-)?content-security-policy.*|x-content-type-options|x-frame-options|cross-origin-.*|`+
			`strict-transport-security|public-key-pins.*|alt-svc|refresh|service-worker-.*|report-to|reporting-endpoints|nel|`+
			`(permissions|document)-policy|origin-agent-cluster|speculation-rules|use-as-dictionary|(accept|critical)-ch|`+
			`access-control-allow-credentials`, ""),
		reason: "would change what browsers allow at Millrace's own address",
	},
	{
		names:  field.NewPattern(`x-accel-.*|x-(lighttpd-)?send-?file2?|x-reproxy-.*|proxy-.*|surrogate-control`, ""),
		reason: "would give orders to a proxy in front of Millrace",
	},
	{
		names:  field.NewPattern(`content-length|(content|transfer)-encoding|connection|keep-alive|upgrade|trailer|te`, ""),
		reason: "says how the bytes are sent, which is up to Millrace",
	},
}

// codeType matches the types that a browser would run or apply, if a page of ours were made to load the reply.
var codeType = regexp.MustCompile(`(?i)(java|ecma|/j|live)script|text/css|/wasm|/xsl|x-mixed-replace`)

// RefuseReplyHeader returns why a reply may not have a header, in words that follow its name. It returns "" if it may.
func RefuseReplyHeader(name, text string) string {
	if !HeaderName.MatchString(name) {
		return "is not " + HeaderName.Rule
	}
	name = strings.ToLower(name)
	for _, reserved := range reservedHeaders {
		if reserved.names.MatchString(name) {
			return reserved.reason
		}
	}
	if name == "content-type" && codeType.MatchString(text) {
		return "would serve code from Millrace's own address"
	}
	return ""
}

func checkRespond(c *compiler, s *Step, at problem.Path) {
	if c.outer != nil {
		c.Errorf(at, "an inline workflow has no request to answer; move this step to the outer workflow")
	}
	if s.Repeats() {
		c.Errorf(at, "a request is answered once, so this step can't have foreach or loop; "+
			"repeat an earlier step, and respond with its output")
	}
	for name, v := range s.Block.Object("headers").All() {
		text := strings.TrimSpace(value.Text(v))
		if field.HasPlaceholder(text) {
			text = "" // It is checked once it is rendered.
		}
		if reason := RefuseReplyHeader(name, text); reason != "" {
			c.Errorf(at.Key("headers", name), "%q %s; remove it", name, reason)
		} else if !httpguts.ValidHeaderFieldValue(text) {
			c.Errorf(at.Key("headers", name), "must be one line of text")
		}
	}
	if s.Block.Get("body") == nil {
		return
	}
	if status := int(s.Block.Float("status")); !StatusHasBody(status) {
		c.Errorf(at.Key("body"), "can't be sent with the status %d; remove it, or use 200", status)
	}
	if writtenContentType(s.Block) == "" { // The body may be prose that only begins like JSON, as a Markdown link does.
		return
	}
	if err := checkWrittenBody(s, "body"); err != nil {
		c.Errorf(at.Key("body"), "%v", err)
	}
}

// StatusHasBody reports whether HTTP lets an answer with that status have a body.
func StatusHasBody(status int) bool { return status != 204 && status != 205 && status != 304 }
