package resource

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Agent is a model with instructions and tools.
type Agent struct {
	// Name is what the agent is called in a run.
	Name, Description, Instruction, Model, OutputKey string
	Arguments                                        *value.Object
	Tools, Confirm, Skills                           []string
	MaxTurns                                         int
	Workspace                                        Permission
}

// Permission is what an agent may do in its run's workspace. Each includes those before it.
type Permission int

// The permissions. The zero value is none.
const (
	Reads Permission = iota + 1
	Writes
	RunsCommands
)

func permissionOf(spec *value.Object) (may Permission) {
	for i, name := range []string{"workspaceTools", "workspaceWrites", "workspaceCommands"} {
		if spec.Bool(name) {
			may = Reads + Permission(i)
		}
	}
	return may
}

// OutputKey is what an agent's answer may be stored under.
var OutputKey = field.NewPattern(`[A-Za-z_]\w{0,63}`, "up to 64 letters, digits and _, not starting with a digit")

const more, inWorkspace = "More options", "Workspace"

var toolList = &field.Field{Ref: workflow.ToolKind, Loose: true, Pattern: field.NewPattern(`[\w.-]+/(?:[\w./-]+|\*)`, "server/name, such as web_fetch/web_fetch, or server/*")}

var agentFields = []field.Field{
	{Name: "instruction", Form: field.Form{Long: true}, Help: "What the agent is told before each request. {key} is an earlier agent's answer, and {key?} one that may be missing."},
	{Name: "model", Ref: KindModel, Help: "The Model that answers; by default the one marked default."},
	{Name: "tools", Kind: field.List, Item: toolList, Help: "What it may call: an MCP server's tool, all of one server's, a workflow, or the web."},
	{Name: "confirm", Kind: field.List, Item: toolList, Form: field.Form{Label: "Gated tools"}, Help: "A person approves each call of these, with its arguments."},
	{Name: "skills", Kind: field.List, Item: &field.Field{Ref: KindSkill}, Help: "Instructions that it loads when it needs them."},
	{Name: "output_key", Pattern: OutputKey, Help: "The key under which later agents of a playbook read its answer."},
	{Name: "workspaceTools", Kind: field.Bool, Default: false, Form: field.Form{Label: "Read files", Group: inWorkspace}, Help: "List, read and search the files of the run's workspace."},
	{Name: "workspaceWrites", Kind: field.Bool, Default: false, Form: field.Form{Label: "Change files", Group: inWorkspace}, Help: "Write and edit them, and read them too."},
	{Name: "workspaceCommands", Kind: field.Bool, Default: false, Form: field.Form{Label: "Run commands", Group: inWorkspace}, Help: "All of that, and commands, confined like a command step."},
	{Name: "maxTurns", Kind: field.Integer, Default: value.Int(25), Min: 1, Max: 1000, Form: field.Form{Label: "Limit of model calls", Group: more}, Help: "How often it may ask its model for one answer."},
	{Name: "runtime_name", Pattern: oneLine, Form: field.Form{Group: more}, Help: "What the agent is called in a run; by default its name."},
	{Name: "model_arguments", Kind: field.Map, Item: &field.Field{Kind: field.Any}, Form: field.Form{Group: more}, Help: "Arguments to lay over the model's own."},
}

func checkAgent(raw any, check field.Checker) *value.Object {
	spec := check.Object(agentFields, raw, nil)
	checkArguments(spec, "model_arguments", check)
	for i, tool := range spec.List("tools") {
		workflow.CheckTool(check, value.Text(tool), problem.Path{"tools"}.Index(i))
	}
	tools := spec.Texts("tools")
	if permissionOf(spec) > 0 {
		tools = append(tools, workflow.WorkspaceServer+"/*")
	}
	for i, gated := range spec.List("confirm") {
		overlaps := func(tool string) bool { return Covers(tool, value.Text(gated)) || Covers(value.Text(gated), tool) }
		if gated != nil && !slices.ContainsFunc(tools, overlaps) {
			check.Errorf(problem.Path{"confirm"}.Index(i), "is none of the agent's tools, so it would guard nothing%s", problem.Suggest(value.Text(gated), tools))
		}
	}
	return spec
}

// Covers reports whether an entry of a list of tools stands for the given one.
func Covers(entry, tool string) bool {
	server, all := strings.CutSuffix(entry, "/*")
	return entry == tool || all && strings.HasPrefix(tool, server+"/")
}

// NewAgent reads a stored spec. With none, it is a model that answers alone.
func NewAgent(s Stored) Agent {
	spec := field.WithDefaults(agentFields, s.Spec)
	return Agent{
		Name: cmp.Or(spec.Text("runtime_name"), s.Name), Description: s.Description, Instruction: spec.Text("instruction"),
		Model: spec.Text("model"), Arguments: spec.Object("model_arguments"), OutputKey: spec.Text("output_key"),
		Tools: spec.Texts("tools"), Confirm: spec.Texts("confirm"), Skills: spec.Texts("skills"), MaxTurns: int(spec.Float("maxTurns")), Workspace: permissionOf(spec),
	}
}
