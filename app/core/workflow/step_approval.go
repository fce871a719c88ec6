package workflow

import (
	"fmt"
	"regexp"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Approval waits for a person's decision.
var Approval = &StepType{
	Name:             "approval",
	Label:            "Approval",
	Icon:             "user-check",
	About:            "Waits for a person to approve or refuse.",
	Fields:           approvalFields,
	SummaryFields:    []string{"message"},
	Queue:            QuickQueue,
	WaitsForDecision: true,
	output:           approvalOutput,
	branches:         trueOrFalse,
	branchLabels:     map[string]string{True: "approved", False: "refused"},
	waitField:        "timeoutSeconds",
	check:            checkApproval,
}

var approvalFields = []field.Field{
	{
		Name:     "message",
		Template: true,
		Help:     "What the approver is asked.",
		Form:     field.Form{Multiline: true},
	},
	{
		Name:     "fields",
		Kind:     field.List,
		Item:     &field.Field{Kind: field.Object, Fields: approvalInputFields()},
		Template: true,
		Help:     "Values that the approver may change. The step gives them as values.",
	},
	{
		Name:     "approvers",
		Kind:     field.List,
		Item:     &field.Field{},
		Single:   true,
		Template: true,
		Strict:   true,
		Help:     "E-mail addresses, or the roles operator, editor and admin. Without any, every operator may decide.",
	},
	{
		Name:    "allowSelf",
		Kind:    field.Bool,
		Default: true,
		Form:    field.Form{Label: "Whoever started the run may decide"},
	},
	waitTimeoutField("How long to wait for a decision."),
	{
		Name:    "onTimeout",
		Kind:    field.Choice,
		Default: "fail",
		Options: []string{"fail", "approve", "reject"},
		Help:    "What happens when nobody decides in time.",
	},
}

// approvalInputFields declares a value that the approver fills in. It is like a run's input, but has no place in
// a payload, and its default may be a template.
func approvalInputFields() []field.Field {
	var fields []field.Field
	for _, f := range InputFields {
		switch f.Name {
		case "from":
			continue
		case "default":
			f.Template = true
			f.Applies = nil // A template can give a file too.
			f.Help = "What the approver finds there, such as an earlier step's draft."
		case "label", "description", "required":
			f.Help = ""
		}
		fields = append(fields, f)
	}
	return fields
}

func approvalOutput(block *value.Object) field.Field {
	members := []field.Field{{Name: "approved", Kind: field.Bool}, {Name: "note"}, {Name: "actor"}, {Name: "reason"}}
	values := field.Field{Name: "values", Kind: field.Object}
	for _, input := range block.Objects("fields") {
		values.Fields = append(values.Fields, field.Field{Name: input.Text("name"), Kind: field.Any})
	}
	if values.Fields != nil {
		members = append(members, values)
	}
	return field.Field{Kind: field.Object, Fields: members}
}

func checkApproval(c *compiler, s *Step, at problem.Path) {
	for i, name := range field.Texts(s.Block.Get("approvers")) {
		if field.HasPlaceholder(name) {
			continue
		}
		if _, err := ParseApprover(name); err != nil {
			c.Errorf(at.Key("approvers").Index(i), "%v", err)
		}
	}
	checkWaitTimeout(c, s, at)
	checkApprovalInputs(c, s, at.Key("fields"))
}

func checkApprovalInputs(c *compiler, s *Step, at problem.Path) {
	var inputs []*value.Object
	for i, input := range s.Block.Objects("fields") {
		if input.Bool("required") && input.Get("default") == nil && s.Block.Text("onTimeout") == "approve" {
			c.Errorf(at.Index(i), "is required, but a timeout would approve without it; give it a default, or change onTimeout")
		}
		if field.HasPlaceholder(string(value.Encode(input.Get("default")))) {
			input = input.Without("default") // It is converted once it has been rendered.
		}
		inputs = append(inputs, input)
	}
	CompileInputs(inputs, at, c.List)
}

var approverPattern = regexp.MustCompile(`^(?:operator|editor|admin|[^\s@,;<>]+@[^\s@,;<>]+)$`)

// ParseApprover checks an e-mail address or the name of a role, and returns it as accounts spell it.
func ParseApprover(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if !approverPattern.MatchString(name) {
		const message = "must be one e-mail address, or the role operator, editor or admin, not %q"
		return "", fmt.Errorf(message, value.Shorten(name, 80))
	}
	return name, nil
}
