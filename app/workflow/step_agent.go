package workflow

import "millrace/app/field"

// Agent runs one turn of a playbook.
var Agent = &StepType{
	Name: "agent", Label: "Playbook", Icon: "bot", Pace: Turn,
	Fields: []field.Field{
		{Name: "playbook", Ref: "Playbook", Help: "The playbook whose root agent answers."},
		{Name: "name", Help: "An agent of the playbook to answer instead; without a playbook, any Agent."},
		{Name: "prompt", Required: true, Template: true, Help: "Say what the agent is asked."},
		{Name: "system", Template: true, Help: "Instructions to add to the agent's own."},
		{Name: "shareSession", Kind: field.Bool, Default: false, Help: "Carry on the conversation of the run's other steps that set this."},
	},
	Output: []field.Field{{Name: "text"}, {Name: "agent"}, {Name: "sessionId"}},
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
