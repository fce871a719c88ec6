// Package resource reads catalog resources: an envelope (kind, metadata, spec)
// around a workflow, an evaluation, a credential, or a part of an agent.
package resource

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The kinds of resource.
const (
	KindWorkflow   = "AgenticWorkflow"
	KindCredential = "ApiCredential"
	KindModel      = "Model"
	KindAgent      = "Agent"
	KindPlaybook   = "Playbook"
	KindMcpServer  = "McpServer"
	KindSkill      = "Skill"
	KindEvaluation = "Evaluation"
)

// Kinds lists them all.
var Kinds = []string{KindWorkflow, KindCredential, KindModel, KindAgent, KindPlaybook, KindMcpServer, KindSkill, KindEvaluation}

// Nouns has a word for each kind, for the audit log and addresses.
var Nouns = map[string]string{
	KindWorkflow: "workflow", KindCredential: "credential", KindModel: "model", KindAgent: "agent", KindPlaybook: "playbook", KindMcpServer: "mcp-server", KindSkill: "skill",
	KindEvaluation: "evaluation",
}

// Resource is a checked resource.
type Resource struct {
	Kind, Name, Title, Description string
	// Alias is another name that a workflow goes by, such as its id in the file that it came from.
	Alias string
	Tags  []string
	// Spec is in canonical form, and never holds a secret.
	Spec *value.Object
	// Secret is a credential's, if the document gave one.
	Secret string
	// Workflow is set for KindWorkflow.
	Workflow *workflow.Definition
	// Origin is where the resource starts in its file.
	Origin problem.Problem
}

// NamePattern is what a resource may be called.
var NamePattern = field.NewPattern(`[a-z0-9][a-z0-9_-]{0,62}`, "up to 63 lower-case letters, digits, - and _")

// AliasPattern is what an alias may be.
var AliasPattern = field.NewPattern(`[^\x00-\x1f]{1,200}`, "up to 200 characters on one line")

// Printable is any text that can be stored.
var Printable = field.NewPattern(`[^\x00]*`, "text without NUL characters")

// MetadataFields declares what every kind says of itself.
var MetadataFields = []field.Field{
	{Name: "title", Pattern: Printable, Help: "What people see in lists."},
	{Name: "name", Required: true, Pattern: NamePattern, Help: "Give the name that files and addresses use. It can't be changed later."},
	{Name: "alias", Pattern: AliasPattern, Form: field.Form{Group: field.Drawn}},
	{Name: "description", Pattern: Printable, Form: field.Form{Long: true}},
	{Name: "tags", Kind: field.List, Item: &field.Field{Pattern: Printable}},
}

// EnvelopeFields declares what surrounds a spec.
var EnvelopeFields = []field.Field{
	{Name: "apiVersion"},
	{Name: "kind", Kind: field.Choice, Options: Kinds, Required: true, Help: "Say what kind of resource this is."},
	{Name: "metadata", Kind: field.Object, Required: true, Fields: MetadataFields, Help: "Give the resource a name."},
	{Name: "spec", Kind: field.Any, Required: true, Help: "Describe the resource."},
}

// Envelope reads a document's kind and metadata, and returns its spec unchecked.
func Envelope(document any, problems *problem.List) (*Resource, any) {
	envelope := field.Checker{List: problems}.Object(EnvelopeFields, document, nil)
	metadata := envelope.Object("metadata")
	r := &Resource{
		Kind: envelope.Text("kind"), Name: metadata.Text("name"), Alias: metadata.Text("alias"),
		Title: metadata.Text("title"), Description: metadata.Text("description"), Tags: metadata.Texts("tags"),
	}
	if r.Kind == KindMcpServer && slices.Contains(workflow.ReservedServers, r.Name) {
		problems.Errorf(problem.Path{"metadata", "name"}, "is that of built-in tools; choose another")
	}
	if !envelope.Has("spec") {
		r.Kind = ""
	}
	return r, envelope.Get("spec")
}

// SetSpec checks spec as the resource's kind requires. Paths start at the spec.
func (r *Resource) SetSpec(spec any, check field.Checker) {
	switch r.Kind {
	case KindWorkflow:
		r.Workflow = workflow.Compile(spec, check)
		r.Spec, r.Description = r.Workflow.Spec, cmp.Or(r.Description, value.Printable(r.Workflow.Description))
	case KindCredential:
		r.Spec, r.Secret = checkCredential(spec, check)
	case KindModel:
		r.Spec = checkModel(spec, check)
	case KindAgent:
		r.Spec = checkAgent(spec, check)
	case KindPlaybook:
		r.Spec = checkPlaybook(spec, check)
	case KindMcpServer:
		r.Spec = checkMcpServer(spec, check)
	case KindSkill:
		r.Spec = checkSkill(spec, check)
	case KindEvaluation:
		r.Spec = checkEvaluation(spec, check)
	}
}

// SpecFields declares the spec of each kind.
var SpecFields = map[string][]field.Field{
	KindWorkflow: workflow.Fields, KindCredential: credentialFields, KindModel: modelFields, KindAgent: agentFields, KindPlaybook: playbookFields,
	KindMcpServer: mcpServerFields, KindSkill: skillFields, KindEvaluation: evaluationFields,
}

// Stored is a resource as the catalog hands it to a step, with its secret in the clear.
type Stored struct {
	Name, Description string
	Spec              *value.Object
	Secret            string
	// Workflow is set for KindWorkflow.
	Workflow *workflow.Definition

	mask func(secret string)
}

// Lookup finds a resource. For a Model, no name means the default one.
type Lookup func(ctx context.Context, kind, name string) (Stored, error)

// Masking is a Lookup that also tells a masker of each secret that it finds.
func (find Lookup) Masking(mask func(secret string)) Lookup {
	return func(ctx context.Context, kind, name string) (Stored, error) {
		stored, err := find(ctx, kind, name)
		if mask(stored.Secret); stored.Spec.Object("auth").Has("username") {
			mask(stored.Spec.Object("auth").Text("username") + ":" + stored.Secret)
		}
		stored.mask = mask
		return stored, err
	}
}

// Credential finds and reads one.
func (find Lookup) Credential(ctx context.Context, name string) (*Credential, error) {
	stored, err := find(ctx, KindCredential, name)
	if err != nil {
		return nil, err
	}
	return NewCredential(stored)
}

// Gist is the few words that tell a resource from others of its kind.
func Gist(kind string, spec *value.Object) string {
	switch kind {
	case KindCredential:
		return spec.Text("baseUrl")
	case KindPlaybook:
		var agents []string
		for _, node := range NewPlaybook(spec).Nodes {
			if node.Agent != "" {
				agents = append(agents, node.Agent)
			}
		}
		return value.Shorten(strings.Join(agents, ", "), 100)
	case KindMcpServer:
		return value.Shorten(cmp.Or(spec.Text("url"), spec.Text("apiCredential"), strings.Join(append([]string{spec.Text("command")}, spec.Texts("args")...), " ")), 100)
	case KindEvaluation:
		return spec.Text("workflow")
	case KindSkill:
		return value.Shorten(NewSkill(Stored{Spec: spec}).Description, 100)
	default:
		return cmp.Or(spec.Text("model"), "The default")
	}
}
