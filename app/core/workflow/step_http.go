package workflow

import (
	"fmt"
	"regexp"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// HTTP makes one request.
var HTTP = &StepType{
	Name: "http", Label: "HTTP request", Icon: "globe", Queue: RequestQueue,
	About: "Calls a REST API.", Gist: []string{"method", "url"},
	Fields: []field.Field{
		{Name: "method", Kind: field.Choice, Default: "GET", Template: true, Outward: true,
			Options: []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}},
		{Name: "apiCredential", Ref: "ApiCredential", Help: "With one, the URL is a path under its base address."},
		{Name: "url", Required: true, Template: true, Outward: true, Form: field.Form{Address: true}, Help: "Give the address to call."},
		{Name: "query", Kind: field.Map, Item: anything, Template: true, Outward: true, Form: field.Form{Label: "Query parameters"}, Help: "A list repeats its key, and null leaves it out."},
		{Name: "headers", Kind: field.Map, Item: &field.Field{}, Template: true, Outward: true},
		{Name: "body", Kind: field.Any, Template: true, Outward: true, Form: field.Form{Long: true}, Help: "Text is sent as it is, and fields or a list as JSON."},
		{Name: "form", Kind: field.Map, Item: anything, Template: true, Outward: true, Form: field.Form{Label: "Form fields", Applies: field.When("body", "")}, Help: "Or fields to send URL-encoded, in place of a body."},
		{Name: "expectStatus", Kind: field.List, Item: &field.Field{Kind: field.Integer, Min: 100, Max: 599}, Form: field.Form{Label: "Expected statuses", Group: more}, Help: "The statuses that mean success; any 2xx if empty."},
	},
	output: gives(field.Field{Name: "status", Kind: field.Integer}, field.Field{Name: "headers", Kind: field.Map},
		field.Field{Name: "body", Kind: field.Any}, field.Field{Name: "json", Kind: field.Bool}),
	sideEffects: func(block *value.Object) bool { return block.Text("method") != "GET" },
	check:       checkRequest,
}

// HeaderName is what HTTP allows as the name of a header.
var HeaderName = field.NewPattern("[\\w!#$%&'*+.^`|~-]+", "a header's name, such as X-Api-Key")

var fullAddress = regexp.MustCompile(`(?i)^\s*https?://`)

func checkRequest(c *compiler, s *Step, at problem.Path) {
	if text := s.Templates["body"].Template(); text != nil {
		if err := text.CheckJSON(); err != nil {
			c.Errorf(at.Key("body"), "%v", err)
		}
	}
	if s.Block.Has("form") && s.Block.Get("body") != nil {
		c.Errorf(at.Key("form"), "can't stand beside body; keep one")
	} else if s.Block.Has("form") && s.Block.Text("method") == "GET" {
		c.Warnf(at.Key("form"), "is sent with GET, and most servers would ignore it; set method to POST, or use query")
	}
	for _, kind := range []string{"query", "form"} {
		for name, v := range s.Block.Object(kind).All() {
			if _, err := Parameters(value.NewObject(name, v)); err != nil {
				c.Errorf(at.Key(kind, name), "%v", err)
			}
		}
	}
	for name := range s.Block.Object("headers").All() {
		if !HeaderName.MatchString(name) {
			c.Errorf(at.Key("headers", name), "%q is not allowed; use %s", name, HeaderName.Rule)
		}
	}
	url := s.Templates["url"].Template()
	switch {
	case url == nil || url.Prefix() == "":
	case url.InHost():
		c.Errorf(at.Key("url"), "a placeholder can't be part of the host; write the host out, or start the url with a placeholder that holds the whole address")
	case !s.Block.Has("apiCredential") && !fullAddress.MatchString(url.Prefix()):
		c.Errorf(at.Key("url"), "must start with https:// or http://, unless the step names an apiCredential")
	}
}

// Parameters URL-encodes a query or a form, in its own order.
func Parameters(fields *value.Object) (string, error) {
	var pairs []string
	for name, v := range fields.All() {
		items, _ := field.Field{Single: true}.Unfolded(v).([]any)
		for _, item := range items {
			switch item.(type) {
			case nil:
			case []any, *value.Object:
				return "", fmt.Errorf(`%q must be a value or a list of values, not %s; give each member a key of its own, such as "%[1]s[name]", or use | dump`, name, value.Describe(item))
			default:
				pairs = append(pairs, template.Percent(name)+"="+template.Percent(value.Text(item)))
			}
		}
	}
	return strings.Join(pairs, "&"), nil
}
