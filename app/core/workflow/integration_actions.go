package workflow

import (
	"slices"

	"millrace/app/core/field"
)

// Action declares one thing that an integration step can do. app/adapter/integration performs it.
type Action struct {
	Name   string
	Inputs []field.Field
	// Outputs lists the members that the step's output has besides the server's reply.
	Outputs []field.Field
	// ReadOnly is set for an action without side effects.
	ReadOnly bool
}

// Actions lists the actions of each provider.
var Actions = map[string][]Action{
	"github": providerActions(
		[]field.Field{
			requiredInput("owner", "Name the user or organization."),
			labelled("Repository", requiredInput("repo", "Name the repository, without its owner.")),
		},
		getFile,
		getFileInfo,
		getBranch,
		createBranch,
		commitFile,
		createRequest("create-pull-request"),
		listRequests("list-pull-requests", "open", "closed", "all"),
		commentOnRequest("comment-on-pull-request"),
		mergeRequest("merge-pull-request", "merge", "squash", "rebase"),
		createTag,
		createRelease(
			toggleInput("draft", "Leave it unpublished."),
			toggleInput("prerelease", "Mark it as not ready for production."),
		),
		latestRelease,
	),
	"gitlab": providerActions(
		[]field.Field{requiredInput("project", "Give the project's path, such as team/app, or its id.")},
		getFile,
		createBranch,
		commitFile,
		createRequest("create-merge-request"),
		listRequests("list-merge-requests", "open", "closed", "merged", "all"),
		commentOnRequest("comment-on-merge-request"),
		mergeRequest("merge-merge-request", "merge", "squash"),
		createTag,
		createRelease(),
		latestRelease,
	),
	"slack": providerActions(nil, sendMessage),
}

// providerActions puts the inputs that all of a provider's actions share before each action's own.
// It also makes every input a template that is sent outward.
func providerActions(shared []field.Field, actions ...Action) []Action {
	for i := range actions {
		inputs := slices.Concat(shared, actions[i].Inputs)
		for j := range inputs {
			inputs[j].Template = true
			inputs[j].Outward = true
		}
		actions[i].Inputs = inputs
	}
	return actions
}

// These inputs are shared by several actions.
var (
	branchInput      = requiredInput("branch", "Name the branch.")
	filePathInput    = requiredInput("filePath", "Give the file's path in the repository.")
	commitInput      = labelled("Commit", requiredInput("sha", "Give the id of the commit that it is to point at."))
	descriptionInput = multiline(optionalInput("description", "Its text, in Markdown."))
	tagInput         = requiredInput("tag", "Name the tag.")
	numberInput      = field.Field{
		Name:     "number",
		Kind:     field.Integer,
		Required: true,
		Min:      1,
		Max:      1e12,
		Help:     "Give the request's number.",
	}
)

var getFile = Action{
	Name: "get-file",
	Inputs: []field.Field{
		filePathInput,
		optionalInput("branch", "The branch to read; by default the repository's own."),
		optionalInput("ref", "Or a tag or a commit."),
	},
	Outputs:  textFields("content", "sha"),
	ReadOnly: true,
}

var getFileInfo = Action{
	Name:     "get-file-info",
	Inputs:   getFile.Inputs,
	Outputs:  textFields("sha", "size", "type", "url"),
	ReadOnly: true,
}

var getBranch = Action{
	Name:     "get-branch",
	Inputs:   []field.Field{branchInput},
	Outputs:  textFields("sha"),
	ReadOnly: true,
}

var createBranch = Action{
	Name:    "create-branch",
	Inputs:  []field.Field{branchInput, commitInput},
	Outputs: textFields("sha", "branch"),
}

var commitFile = Action{
	Name: "commit-file",
	Inputs: []field.Field{
		branchInput,
		filePathInput,
		requiredInput("message", "Give the commit's message."),
		multiline(field.Field{Name: "content", Kind: field.Any, Required: true, Help: "Give all that the file is to hold."}),
	},
	Outputs: textFields("sha", "changed"),
}

var createTag = Action{
	Name:    "create-tag",
	Inputs:  []field.Field{tagInput, commitInput, optionalInput("message", "With one, the tag is annotated.")},
	Outputs: textFields("sha", "tag"),
}

var latestRelease = Action{
	Name:     "latest-release",
	Outputs:  textFields("tag", "title", "url"),
	ReadOnly: true,
}

var sendMessage = Action{
	Name: "send-message",
	Inputs: []field.Field{
		requiredInput("channel", "Give the channel's id, or its name with #."),
		multiline(requiredInput("message", "Give the message.")),
		optionalInput("thread", "The ts of a message to answer in its thread."),
	},
	Outputs: textFields("channel", "ts"),
}

func createRelease(moreInputs ...field.Field) Action {
	inputs := []field.Field{
		tagInput,
		optionalInput("title", "By default, the tag."),
		descriptionInput,
		optionalInput("ref", "The branch or commit to tag, if the tag isn't there yet."),
	}
	return Action{
		Name:    "create-release",
		Inputs:  append(inputs, moreInputs...),
		Outputs: latestRelease.Outputs,
	}
}

// The following actions are about what GitHub calls a pull request and GitLab a merge request, so each takes its name.

func createRequest(name string) Action {
	return Action{
		Name: name,
		Inputs: []field.Field{
			labelled("From branch", requiredInput("head", "Name the branch with the changes.")),
			labelled("Into branch", requiredInput("base", "Name the branch that they are for.")),
			requiredInput("title", "Give its title."),
			descriptionInput,
			toggleInput("draft", "Open it as a draft."),
		},
		Outputs: textFields("number", "url", "created"),
	}
}

func listRequests(name string, states ...string) Action {
	request := field.Field{
		Kind:   field.Object,
		Fields: textFields("number", "title", "url", "head", "base", "draft", "author"),
	}
	return Action{
		Name: name,
		Inputs: []field.Field{
			{Name: "state", Kind: field.Choice, Options: states, Default: states[0]},
			labelled("From branch", optionalInput("head", "Only those from this branch.")),
			labelled("Into branch", optionalInput("base", "Only those into this branch.")),
		},
		Outputs:  []field.Field{{Name: "items", Kind: field.List, Item: &request}},
		ReadOnly: true,
	}
}

func commentOnRequest(name string) Action {
	return Action{
		Name:    name,
		Inputs:  []field.Field{numberInput, multiline(requiredInput("message", "Give the comment, in Markdown."))},
		Outputs: textFields("id"),
	}
}

func mergeRequest(name string, methods ...string) Action {
	return Action{
		Name: name,
		Inputs: []field.Field{
			numberInput,
			{Name: "method", Kind: field.Choice, Options: methods, Default: methods[0]},
			labelled("Commit", optionalInput("sha", "Merge only if this is still its last commit.")),
		},
		Outputs: textFields("sha"),
	}
}

func requiredInput(name, help string) field.Field {
	return field.Field{Name: name, Required: true, Help: help}
}

func optionalInput(name, help string) field.Field {
	return field.Field{Name: name, Help: help}
}

func toggleInput(name, help string) field.Field {
	return field.Field{Name: name, Kind: field.Bool, Default: false, Help: help}
}

func multiline(f field.Field) field.Field {
	f.Multiline = true
	return f
}

func labelled(label string, f field.Field) field.Field {
	f.Label = label
	return f
}
