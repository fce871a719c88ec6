package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Integration performs a built-in action on a known service.
var Integration = &StepType{
	Name: "integration", Label: "Integration", Icon: "plug", Queue: RequestQueue,
	About: "Acts on GitHub, GitLab or Slack.", Gist: []string{"provider", "action"},
	Fields: []field.Field{
		{Name: "provider", Kind: field.Choice, Required: true, Options: []string{"github", "gitlab", "slack"}, Help: "Name the service.",
			Form: field.Form{Words: map[string]string{"github": "GitHub", "gitlab": "GitLab", "slack": "Slack"}}},
		{Name: "action", Required: true, Form: field.Form{Choices: actionNames}, Help: "Name the action."},
		{Name: "apiCredential", Required: true, Ref: "ApiCredential", Help: "Name the credential for the service."},
		{Name: "with", Kind: field.Map, Item: anything, Template: true, Outward: true, Help: "The action's inputs.", Form: field.Form{
			Label: "Inputs", Applies: field.Given("action"), Declares: func(block *value.Object) []field.Field { return ActionOf(block).Inputs },
		}},
	},
	output: func(block *value.Object) field.Field {
		return field.Field{Kind: field.Object, Fields: slices.Concat(ActionOf(block).Gives, HTTP.output(block).Fields)}
	},
	sideEffects: func(block *value.Object) bool { return !ActionOf(block).OnlyReads },
	check:       checkAction,
}

// ActionOf is the action that a step's block names; the zero value if there is none.
func ActionOf(block *value.Object) Action {
	for _, a := range Actions[block.Text("provider")] {
		if a.Name == block.Text("action") {
			return a
		}
	}
	return Action{}
}

func actionNames(block *value.Object) (names []string) {
	for _, a := range Actions[block.Text("provider")] {
		names = append(names, a.Name)
	}
	return names
}

func checkAction(c *compiler, s *Step, at problem.Path) {
	switch provider, name, action := s.Block.Text("provider"), s.Block.Text("action"), ActionOf(s.Block); {
	case action.Name != "":
		c.Object(action.Inputs, s.Block.Object("with"), at.Key("with"))
	case provider != "" && name != "":
		c.Errorf(at.Key("action"), "%s has no action %q%s", provider, name, problem.Suggest(name, actionNames(s.Block)))
	}
}
