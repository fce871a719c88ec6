package workflow

import (
	"millrace/app/field"
	"millrace/app/value"
)

// Approval waits for a person's decision.
var Approval = &StepType{
	Name: "approval", Label: "Approval", Icon: "user-check", Pace: Quick, Branches: true,
	Fields: []field.Field{
		{Name: "message", Template: true, Help: "What the approver is asked."},
		{Name: "timeoutSeconds", Kind: field.Number, Default: value.Int(day), Min: 0.001, Max: year, Template: true, Help: "How long to wait for a decision."},
		{Name: "onTimeout", Kind: field.Choice, Default: "fail", Options: []string{"fail", "approve", "reject"}, Help: "What happens when nobody decides in time."},
	},
	Output: []field.Field{{Name: "approved", Kind: field.Bool}, {Name: "note"}, {Name: "actor"}, {Name: "reason"}},
}
