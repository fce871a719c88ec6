package workflow

import (
	"slices"

	"millrace/app/core/field"
)

// Action declares one thing that an integration does.
type Action struct {
	Name string
	// Gives is what its output has beside the reply.
	Inputs, Gives []field.Field
	OnlyReads     bool
}

// Actions lists them by provider.
var Actions = map[string][]Action{
	"github": onRepository([]field.Field{required("owner", "Name the user or organization."), labelled("Repository", required("repo", "Name the repository, without its owner."))},
		getFile,
		Action{Name: "get-file-info", OnlyReads: true, Inputs: getFile.Inputs, Gives: texts("sha", "size", "type", "url")},
		Action{Name: "get-branch", OnlyReads: true, Inputs: []field.Field{branch}, Gives: texts("sha")},
		createBranch, commitFile, createRequest.named("create-pull-request"),
		listRequests("list-pull-requests", "open", "closed", "all"), comment.named("comment-on-pull-request"),
		merge("merge-pull-request", "merge", "squash", "rebase"), createTag,
		createRelease.with(toggle("draft", "Leave it unpublished."), toggle("prerelease", "Mark it as not ready for production.")), latestRelease),
	"gitlab": onRepository([]field.Field{required("project", "Give the project's path, such as team/app, or its id.")},
		getFile, createBranch, commitFile, createRequest.named("create-merge-request"),
		listRequests("list-merge-requests", "open", "closed", "merged", "all"), comment.named("comment-on-merge-request"),
		merge("merge-merge-request", "merge", "squash"), createTag, createRelease, latestRelease),
	"slack": onRepository(nil, Action{Name: "send-message", Gives: texts("channel", "ts"), Inputs: []field.Field{
		required("channel", "Give the channel's id, or its name with #."), long(required("message", "Give the message.")),
		optional("thread", "The ts of a message to answer in its thread."),
	}}),
}

var (
	branch      = required("branch", "Name the branch.")
	filePath    = required("filePath", "Give the file's path in the repository.")
	commit      = labelled("Commit", required("sha", "Give the id of the commit that it is to point at."))
	number      = field.Field{Name: "number", Kind: field.Integer, Required: true, Min: 1, Max: 1e12, Help: "Give the request's number."}
	description = long(optional("description", "Its text, in Markdown."))
	tag         = required("tag", "Name the tag.")

	getFile = Action{Name: "get-file", OnlyReads: true, Gives: texts("content", "sha"), Inputs: []field.Field{
		filePath, optional("branch", "The branch to read; by default the repository's own."), optional("ref", "Or a tag or a commit."),
	}}
	createBranch = Action{Name: "create-branch", Inputs: []field.Field{branch, commit}, Gives: texts("sha", "branch")}
	commitFile   = Action{Name: "commit-file", Gives: texts("sha", "changed"), Inputs: []field.Field{
		branch, filePath, required("message", "Give the commit's message."),
		long(field.Field{Name: "content", Kind: field.Any, Required: true, Help: "Give all that the file is to hold."}),
	}}
	createRequest = Action{Gives: texts("number", "url", "created"), Inputs: []field.Field{
		labelled("From branch", required("head", "Name the branch with the changes.")), labelled("Into branch", required("base", "Name the branch that they are for.")),
		required("title", "Give its title."), description, toggle("draft", "Open it as a draft."),
	}}
	comment       = Action{Inputs: []field.Field{number, long(required("message", "Give the comment, in Markdown."))}, Gives: texts("id")}
	createTag     = Action{Name: "create-tag", Inputs: []field.Field{tag, commit, optional("message", "With one, the tag is annotated.")}, Gives: texts("sha", "tag")}
	latestRelease = Action{Name: "latest-release", OnlyReads: true, Gives: texts("tag", "title", "url")}
	createRelease = Action{Name: "create-release", Gives: latestRelease.Gives, Inputs: []field.Field{
		tag, optional("title", "By default, the tag."), description, optional("ref", "The branch or commit to tag, if the tag isn't there yet."),
	}}
)

func listRequests(name string, states ...string) Action {
	item := field.Field{Kind: field.Object, Fields: texts("number", "title", "url", "head", "base", "draft", "author")}
	return Action{Name: name, OnlyReads: true, Gives: []field.Field{{Name: "items", Kind: field.List, Item: &item}}, Inputs: []field.Field{
		{Name: "state", Kind: field.Choice, Options: states, Default: states[0]},
		labelled("From branch", optional("head", "Only those from this branch.")), labelled("Into branch", optional("base", "Only those into this branch.")),
	}}
}

func merge(name string, methods ...string) Action {
	return Action{Name: name, Gives: texts("sha"), Inputs: []field.Field{
		number, {Name: "method", Kind: field.Choice, Options: methods, Default: methods[0]},
		labelled("Commit", optional("sha", "Merge only if this is still its last commit.")),
	}}
}

// onRepository puts the inputs that all of a provider's actions have before their own.
func onRepository(shared []field.Field, actions ...Action) []Action {
	for i := range actions {
		actions[i].Inputs = slices.Concat(shared, actions[i].Inputs)
		for j := range actions[i].Inputs {
			actions[i].Inputs[j].Template, actions[i].Inputs[j].Outward = true, true
		}
	}
	return actions
}

func (a Action) named(name string) Action {
	a.Name = name
	return a
}

func (a Action) with(inputs ...field.Field) Action {
	a.Inputs = slices.Concat(a.Inputs, inputs)
	return a
}

func required(name, help string) field.Field {
	return field.Field{Name: name, Required: true, Help: help}
}
func optional(name, help string) field.Field { return field.Field{Name: name, Help: help} }
func toggle(name, help string) field.Field {
	return field.Field{Name: name, Kind: field.Bool, Default: false, Help: help}
}

func long(f field.Field) field.Field {
	f.Long = true
	return f
}

func labelled(label string, f field.Field) field.Field {
	f.Label = label
	return f
}

func texts(names ...string) (fields []field.Field) {
	for _, name := range names {
		fields = append(fields, field.Field{Name: name})
	}
	return fields
}
