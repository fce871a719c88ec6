package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/schema"
	"millrace/app/core/value"
)

// Agent runs one turn of a playbook.
var Agent = &StepType{
	Name: "agent", Label: "Playbook", Icon: "bot", Queue: TurnQueue, UsesModel: true,
	About: "Asks a playbook or an agent, and gives its answer.", Gist: []string{"playbook", "name", "prompt"},
	Fields: slices.Concat([]field.Field{
		{Name: "playbook", Ref: "Playbook", Help: "The playbook whose root agent answers."},
		{Name: "name", Ref: "Agent", Loose: true, Form: field.Form{Label: "Agent"}, Help: "An agent of the playbook to answer instead; without a playbook, any Agent."},
	}, modelFields, []field.Field{
		{Name: "shareSession", Kind: field.Bool, Default: false, Form: field.Form{Group: more}, Help: "Carry on the conversation of the run's other steps that set this."},
	}),
	output: func(block *value.Object) field.Field {
		members := []field.Field{{Name: "text"}, {Name: "agent"}, {Name: "sessionId"}, {Name: "outputs", Kind: field.Any}}
		if block.Has("outputSchema") {
			members = append(members, field.FromSchema("data", block.Object("outputSchema")))
		}
		return field.Field{Kind: field.Object, Fields: members}
	},
	check: checkOutputSchema,
}

// modelFields are those of any step that asks a model.
var modelFields = []field.Field{
	{Name: "prompt", Required: true, Template: true, Form: field.Form{Long: true}, Help: "Say what is asked."},
	{Name: "system", Template: true, Form: field.Form{Label: "Instructions", Group: more, Long: true}, Help: "Instructions to add to the agent's own."},
	{Name: "provider", Ref: "Model", Loose: true, Form: field.Form{Group: more}, Help: "A Model to use for this step alone, or openai, anthropic or ollama as the environment has them."},
	{Name: "model", Ref: "Model", Loose: true, Form: field.Form{Group: more}, Help: "With a provider, the model's id there. Without, a Model's name, or an id at the default model's server."},
	{Name: "outputSchema", Kind: field.Map, Item: anything, Form: field.Form{Group: more}, Help: "A JSON Schema that the reply must meet."},
}

func checkOutputSchema(c *compiler, s *Step, at problem.Path) {
	if source := s.Block.Object("outputSchema"); source != nil {
		var err error
		if s.Schema, err = schema.Compile(source); err != nil {
			c.Errorf(at.Key("outputSchema"), "is not a valid JSON Schema: %v", err)
		}
	}
}

// SessionSteps lists the steps that talk in the run's shared session.
func (d *Definition) SessionSteps() []string {
	var ids []string
	for _, s := range d.Steps {
		if s.Type == Agent && s.Block.Bool("shareSession") {
			ids = append(ids, s.ID)
		}
	}
	return ids
}
