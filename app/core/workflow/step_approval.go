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
	Name: "approval", Label: "Approval", Icon: "user-check", Queue: QuickQueue,
	About: "Waits for a person to approve or refuse.", Gist: []string{"message"},
	Fields: []field.Field{
		{Name: "message", Template: true, Form: field.Form{Long: true}, Help: "What the approver is asked."},
		{Name: "fields", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: approvalFields}, Template: true, Help: "Values that the approver may change. The step gives them as values."},
		{Name: "approvers", Kind: field.List, Item: &field.Field{}, Single: true, Template: true, Strict: true, Help: "E-mail addresses, or the roles operator, editor and admin. Without any, every operator may decide."},
		{Name: "allowSelf", Kind: field.Bool, Default: true, Form: field.Form{Label: "Whoever started the run may decide"}},
		{Name: "timeoutSeconds", Kind: field.Number, Default: value.Int(day), Min: 0.001, Max: year, Template: true, Form: field.Form{Label: "Wait at most (seconds)"}, Help: "How long to wait for a decision."},
		{Name: "onTimeout", Kind: field.Choice, Default: "fail", Options: []string{"fail", "approve", "reject"}, Help: "What happens when nobody decides in time."},
	},
	output: func(block *value.Object) field.Field {
		members := []field.Field{{Name: "approved", Kind: field.Bool}, {Name: "note"}, {Name: "actor"}, {Name: "reason"}}
		values := field.Field{Name: "values", Kind: field.Object}
		for _, o := range block.Objects("fields") {
			values.Fields = append(values.Fields, field.Field{Name: o.Text("name"), Kind: field.Any})
		}
		if values.Fields != nil {
			members = append(members, values)
		}
		return field.Field{Kind: field.Object, Fields: members}
	},
	branches: trueOrFalse,
	check: func(c *compiler, s *Step, at problem.Path) {
		for i, name := range field.Texts(s.Block.Get("approvers")) {
			if _, err := Approver(name); err != nil && !strings.Contains(name, "{{") && !strings.Contains(name, "{%") {
				c.Errorf(at.Key("approvers").Index(i), "%v", err)
			}
		}
		checkOwnTimeout(c, s, at)
		checkApprovalFields(c, s, at.Key("fields"))
	},
}

var approvalFields = func() (fields []field.Field) {
	for _, f := range InputFields {
		switch f.Name {
		case "from":
			continue
		case "default":
			f.Template, f.Help = true, "What the approver finds there, such as an earlier step's draft."
		case "label", "description", "required":
			f.Help = ""
		}
		fields = append(fields, f)
	}
	return fields
}()

func checkApprovalFields(c *compiler, s *Step, at problem.Path) {
	var declared []*value.Object
	for i, o := range s.Block.Objects("fields") {
		if o.Bool("required") && o.Get("default") == nil && s.Block.Text("onTimeout") == "approve" {
			c.Errorf(at.Index(i), "is required, but a timeout would approve without it; give it a default, or change onTimeout")
		}
		if text := string(value.Encode(o.Get("default"))); strings.Contains(text, "{{") || strings.Contains(text, "{%") {
			o = o.Without("default") // It is converted once it has been rendered.
		}
		declared = append(declared, o)
	}
	CompileInputs(declared, at, c.List)
}

var approver = regexp.MustCompile(`^(?:operator|editor|admin|[^\s@,;<>]+@[^\s@,;<>]+)$`)

// Approver checks the name of a person or a role, and returns it as accounts spell it.
func Approver(name string) (string, error) {
	if name = strings.ToLower(strings.TrimSpace(name)); !approver.MatchString(name) {
		return "", fmt.Errorf("must be one e-mail address, or the role operator, editor or admin, not %q", value.Shorten(name, 80))
	}
	return name, nil
}
