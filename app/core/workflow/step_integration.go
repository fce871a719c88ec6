package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Integration performs a built-in action on a known service.
var Integration = &StepType{
	Name:            "integration",
	Label:           "Integration",
	Icon:            "plug",
	About:           "Acts on GitHub, GitLab or Slack.",
	Fields:          integrationFields,
	SummaryFields:   []string{"provider", "action"},
	ArgumentFields:  []string{"with"},
	Queue:           RequestQueue,
	Outward:         true,
	Retryable:       true,
	AllowsSensitive: true,
	ShowsRequest:    true,
	output:          integrationOutput,
	sideEffects:     func(block *value.Object) bool { return !ActionOf(block).ReadOnly },
	check:           checkIntegration,
}

var integrationFields = []field.Field{
	{
		Name:     "provider",
		Kind:     field.Choice,
		Required: true,
		Options:  []string{"github", "gitlab", "slack"},
		Help:     "Name the service.",
		Form:     field.Form{OptionLabels: map[string]string{"github": "GitHub", "gitlab": "GitLab", "slack": "Slack"}},
	},
	{
		Name:     "action",
		Required: true,
		Help:     "Name the action.",
		Form:     field.Form{Choices: actionNames},
	},
	{
		Name:     CredentialField,
		Required: true,
		Ref:      credentialKind,
		Help:     "Name the credential for the service.",
	},
	{
		Name:     "with",
		Kind:     field.Map,
		Item:     anything,
		Template: true,
		Outward:  true,
		Help:     "The action's inputs.",
		Form: field.Form{
			Label:        "Inputs",
			Applies:      field.Given("action"),
			MemberFields: func(block *value.Object) []field.Field { return ActionOf(block).Inputs },
		},
	},
}

func integrationOutput(block *value.Object) field.Field {
	return field.Field{Kind: field.Object, Fields: slices.Concat(ActionOf(block).Outputs, httpReplyFields)}
}

// ActionOf returns the action that a step's block names, or the zero value if there is no such action.
func ActionOf(block *value.Object) Action {
	for _, a := range Actions[block.Text("provider")] {
		if a.Name == block.Text("action") {
			return a
		}
	}
	return Action{}
}

// actionNames lists the actions of the provider that a step's block names.
func actionNames(block *value.Object) []string {
	var names []string
	for _, a := range Actions[block.Text("provider")] {
		names = append(names, a.Name)
	}
	return names
}

func checkIntegration(c *compiler, s *Step, at problem.Path) {
	if action := ActionOf(s.Block); action.Name != "" {
		c.Object(action.Inputs, s.Block.Object("with"), at.Key("with"))
		return
	}
	provider := s.Block.Text("provider")
	name := s.Block.Text("action")
	if provider != "" && name != "" {
		c.Errorf(at.Key("action"), "%s has no action %q%s", provider, name, problem.Suggest(name, actionNames(s.Block)))
	}
}
