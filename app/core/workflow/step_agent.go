package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/schema"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Agent runs one turn of a playbook.
var Agent = &StepType{
	Name:               "agent",
	Label:              "Playbook",
	Icon:               "bot",
	About:              "Asks a playbook or an agent, and gives its answer.",
	Fields:             slices.Concat(agentFields, modelFields, sessionFields),
	SummaryFields:      []string{"playbook", "name", "prompt"},
	ArgumentFields:     []string{"playbook", "name", "prompt", "attachments", "system", "outputSchema"},
	Queue:              TurnQueue,
	Outward:            true,
	Retryable:          true,
	UsesModel:          true,
	UsesUnnamedSecrets: true,
	output:             agentOutput,
	check:              checkModelFields,
}

var agentFields = []field.Field{
	{
		Name: "playbook",
		Ref:  "Playbook",
		Help: "The playbook whose root agent answers.",
	},
	{
		Name:     "name",
		Ref:      "Agent",
		LooseRef: true,
		Help:     "An agent of the playbook to answer instead; without a playbook, any Agent.",
		Form:     field.Form{Label: "Agent"},
	},
}

// modelFields are the fields of every step that asks a model.
var modelFields = []field.Field{
	{
		Name:     "prompt",
		Required: true,
		Template: true,
		Help:     "Say what is asked.",
		Form:     field.Form{Multiline: true},
	},
	{
		Name:     "attachments",
		Kind:     field.List,
		Item:     anything,
		Single:   true,
		Template: true,
		Strict:   true,
		Help:     "Files to send with the prompt: images, PDFs, and other documents as their text.",
	},
	{
		Name:     "system",
		Template: true,
		Help:     "Instructions to add to the agent's own.",
		Form:     field.Form{Label: "Instructions", Group: moreGroup, Multiline: true},
	},
	{
		Name:     "provider",
		Ref:      "Model",
		LooseRef: true,
		Help:     "A Model to use for this step alone, or openai, anthropic or ollama as the environment has them.",
		Form:     field.Form{Group: moreGroup},
	},
	{
		Name:     "model",
		Ref:      "Model",
		LooseRef: true,
		Help:     "With a provider, the model's id there. Without, a Model's name, or an id at the default model's server.",
		Form:     field.Form{Group: moreGroup},
	},
	{
		Name: "outputSchema",
		Kind: field.Map,
		Item: anything,
		Help: "A JSON Schema that the reply must meet.",
		Form: field.Form{Group: moreGroup},
	},
}

var sessionFields = []field.Field{
	{
		Name:    "shareSession",
		Kind:    field.Bool,
		Default: false,
		Help:    "Carry on the conversation of the run's other steps that set this.",
		Form:    field.Form{Group: moreGroup},
	},
}

func agentOutput(block *value.Object) field.Field {
	members := []field.Field{{Name: "text"}, {Name: "agent"}, {Name: "sessionId"}, {Name: "outputs", Kind: field.Any}}
	if block.Has("outputSchema") {
		members = append(members, field.FromSchema("data", block.Object("outputSchema")))
	}
	return field.Field{Kind: field.Object, Fields: members}
}

func checkModelFields(c *compiler, s *Step, at problem.Path) {
	checkAttachments(c, s.Block.Get("attachments"), at.Key("attachments"))
	compileOutputSchema(c, s, at)
}

// checkAttachments refuses what can never come out as a file, such as a path or an address.
func checkAttachments(c *compiler, written any, at problem.Path) {
	switch written := written.(type) {
	case nil, *value.Object: // An object is checked once it has been rendered.
	case []any:
		for i, item := range written {
			checkAttachments(c, item, at.Index(i))
		}
	default:
		parsed, err := template.Parse(value.Text(written))
		if err == nil && written != "" && !parsed.IsWhole() {
			c.Errorf(at, "must be one placeholder that gives a file or a list of files, such as {{ inputs.scan }}, "+
				"with no text around it. To attach what is at an address, get it with an http step first")
		}
	}
}

func compileOutputSchema(c *compiler, s *Step, at problem.Path) {
	source := s.Block.Object("outputSchema")
	if source == nil {
		return
	}
	compiled, err := schema.Compile(source)
	if err != nil {
		c.Errorf(at.Key("outputSchema"), "is not a valid JSON Schema: %v", err)
		return
	}
	s.Schema = compiled
}

// SessionSteps lists the ids of the steps that share the run's conversation.
func (d *Definition) SessionSteps() []string {
	var ids []string
	for _, s := range d.Steps {
		if s.Type.UsesModel && s.Block.Bool("shareSession") {
			ids = append(ids, s.ID)
		}
	}
	return ids
}
