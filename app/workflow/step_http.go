package workflow

import (
	"regexp"

	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/template"
	"millrace/app/value"
)

// HTTP makes one request.
var HTTP = &StepType{
	Name: "http", Label: "HTTP request", Icon: "globe", Pace: Request,
	Fields: []field.Field{
		{Name: "method", Kind: field.Choice, Default: "GET", Template: true, Outward: true,
			Options: []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}, Help: "The request's method."},
		{Name: "apiCredential", Ref: "ApiCredential", Help: "The credential to send. The url is then a path under its base address."},
		{Name: "url", Required: true, Template: true, Outward: true, Help: "Give the address to call."},
		{Name: "headers", Kind: field.Map, Item: &field.Field{}, Template: true, Outward: true, Help: "Headers to add."},
		{Name: "body", Kind: field.Any, Template: true, Outward: true, Help: "An object or list, sent as JSON, or text."},
		{Name: "expectStatus", Kind: field.List, Item: &field.Field{Kind: field.Integer, Min: 100, Max: 599}, Help: "The statuses that mean success; any 2xx if empty."},
	},
	Output: []field.Field{
		{Name: "status", Kind: field.Integer},
		{Name: "headers", Kind: field.Map},
		{Name: "body", Kind: field.Any},
		{Name: "json", Kind: field.Bool},
	},
	sideEffects: func(block *value.Object) bool { return block.Text("method") != "GET" },
	prepare:     parseTextBody,
	check:       checkRequest,
}

// HeaderName is what HTTP allows as the name of a header.
var HeaderName = field.NewPattern("[\\w!#$%&'*+.^`|~-]+", "a header's name, such as X-Api-Key")

var fullAddress = regexp.MustCompile(`(?i)^\s*https?://`)

func parseTextBody(s *Step, at problem.Path, problems *problem.List) {
	text, ok := s.Block.Get("body").(string)
	if !ok {
		return
	}
	body, err := template.ParseJSON(text)
	if err != nil {
		problems.Errorf(at.Key("body"), "%v", err)
		body = nil
	}
	s.Block.Set("body", body)
}

func checkRequest(s *Step, at problem.Path, problems *problem.List) {
	for name := range s.Block.Object("headers").All() {
		if !HeaderName.MatchString(name) {
			problems.Errorf(at.Key("headers", name), "%q is not allowed; use %s", name, HeaderName.Rule)
		}
	}
	url := s.Templates["url"].Template()
	switch {
	case url == nil || url.Prefix() == "":
	case url.InHost():
		problems.Errorf(at.Key("url"), "a placeholder can't be part of the host; write the host out, or start the url with a placeholder that holds the whole address")
	case !s.Block.Has("apiCredential") && !fullAddress.MatchString(url.Prefix()):
		problems.Errorf(at.Key("url"), "must start with https:// or http://, unless the step names an apiCredential")
	}
}
