package views

import (
	"fmt"
	"slices"

	"millrace/app/core/resource"
)

// Kind is how the pages present a kind of resource.
type Kind struct {
	Name string
	// Path is that of its list.
	Path, Singular, Plural, Icon string
	// About says what one is, Begin what to do while there are none, and Column what its list sums up.
	About, Begin, Column string
}

// Kinds lists them in the order of the navigation.
var Kinds = []Kind{
	{resource.KindWorkflow, "/workflows", "workflow", "Agentic Workflows", "workflow",
		"Graphs of steps that survive restarts and can wait for days.", "", "Triggers"},
	{resource.KindEvaluation, "/evaluations", "evaluation", "Evaluations", "flask-conical",
		"Cases that a workflow must pass, with the outside world mocked.", "Open a run that went as it should, and save it as a case.", "Workflow"},
	{resource.KindPlaybook, "/playbooks", "playbook", "Playbooks", "book-open",
		"A tree of agents that a workflow asks in one step.", "Create an agent first, then make it the root of a playbook.", "Agents"},
	{resource.KindAgent, "/agents", "agent", "Agents", "bot",
		"A model with instructions, tools and skills of its own.", "Add a model first, then tell an agent what its job is.", "Model"},
	{resource.KindModel, "/models", "model", "Models", "cpu",
		"A language model, and the credential that reaches its server.", "Add an API credential with the server's address and key, then name a model there.", "Model id"},
	{resource.KindMcpServer, "/mcp-servers", "MCP server", "MCP Servers", "plug",
		"A server whose tools agents and steps can call.", "Give a server's address, and test it to see its tools.", "Address"},
	{resource.KindSkill, "/skills", "skill", "Skills", "sparkles",
		"Instructions that an agent loads when it needs them.", "Paste a SKILL.md, then give the skill to an agent.", "Used for"},
	{resource.KindCredential, "/credentials", "API credential", "API Credentials", "key-round",
		"An address, and the secret that is sent there and nowhere else.", "Add one for each service that your steps or models call.", "Address"},
}

// KindOf returns the presentation of a kind.
func KindOf(name string) Kind {
	return Kinds[slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == name })]
}

// URL is the page of one resource.
func (k Kind) URL(name string) string { return k.Path + "/" + name }

// VersionURL is the page of one of its versions.
func (k Kind) VersionURL(name string, number int) string {
	return fmt.Sprintf("%s/versions/%d", k.URL(name), number)
}

// NewURL is the editor for a new resource. It stands apart, since "new" is a name like any other.
func (k Kind) NewURL() string { return "/new" + k.Path }

// EditURL is the editor of a resource or, with no name, of a new one.
func (k Kind) EditURL(name string) string {
	switch {
	case name == "":
		return k.NewURL()
	case k.Name == resource.KindWorkflow || k.Name == resource.KindEvaluation:
		return k.URL(name) + "/edit"
	default:
		return k.URL(name)
	}
}

func (k Kind) crumb() Link { return Link{Label: k.Plural, URL: k.Path} }

var workflowKind, evaluationKind = KindOf(resource.KindWorkflow), KindOf(resource.KindEvaluation)
