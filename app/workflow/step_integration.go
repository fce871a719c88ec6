package workflow

import (
	"slices"

	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/value"
)

// Integration performs a built-in action on a known service.
var Integration = &StepType{
	Name: "integration", Label: "Integration", Icon: "plug",
	About: "Acts on GitHub, GitLab or Slack.", Gist: []string{"provider", "action"},
	Fields: []field.Field{
		{Name: "provider", Kind: field.Choice, Required: true, Options: []string{"github", "gitlab", "slack"}, Help: "Name the service."},
		{Name: "action", Required: true, Form: field.Form{Choices: actionsOf}, Help: "Name the action."},
		{Name: "apiCredential", Required: true, Ref: "ApiCredential", Help: "Name the credential for the service."},
		{Name: "with", Kind: field.Map, Item: anything, Template: true, Outward: true, Form: field.Form{Label: "Inputs"}, Help: "The action's inputs."},
	},
	sideEffects: always,
	check:       checkAction,
}

var actions = map[string][]string{
	"github": {
		"get-file", "get-file-info", "get-branch", "create-branch", "commit-file", "create-pull-request", "list-pull-requests",
		"comment-on-pull-request", "merge-pull-request", "create-tag", "create-release", "latest-release",
	},
	"gitlab": {
		"get-file", "create-branch", "commit-file", "create-merge-request", "list-merge-requests",
		"comment-on-merge-request", "merge-merge-request", "create-tag", "create-release", "latest-release",
	},
	"slack": {"send-message"},
}

func actionsOf(block *value.Object) []string { return actions[block.Text("provider")] }

func checkAction(c *compiler, s *Step, at problem.Path) {
	provider, action := s.Block.Text("provider"), s.Block.Text("action")
	if provider != "" && action != "" && !slices.Contains(actions[provider], action) {
		c.Errorf(at.Key("action"), "%s has no action %q%s", provider, action, problem.Suggest(action, actions[provider]))
	}
}
