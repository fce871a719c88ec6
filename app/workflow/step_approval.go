package workflow

import (
	"fmt"
	"regexp"
	"strings"

	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/value"
)

// Approval waits for a person's decision.
var Approval = &StepType{
	Name: "approval", Label: "Approval", Icon: "user-check", Pace: Quick,
	About: "Waits for a person to approve or refuse.", Gist: []string{"message"},
	Fields: []field.Field{
		{Name: "message", Template: true, Form: field.Form{Long: true}, Help: "What the approver is asked."},
		{Name: "approvers", Kind: field.List, Item: &field.Field{}, Single: true, Template: true, Strict: true, Help: "E-mail addresses, or the roles operator, editor and admin. Without any, every operator may decide."},
		{Name: "timeoutSeconds", Kind: field.Number, Default: value.Int(day), Min: 0.001, Max: year, Template: true, Form: field.Form{Label: "Wait at most (seconds)"}, Help: "How long to wait for a decision."},
		{Name: "onTimeout", Kind: field.Choice, Default: "fail", Options: []string{"fail", "approve", "reject"}, Help: "What happens when nobody decides in time."},
	},
	output:   gives(field.Field{Name: "approved", Kind: field.Bool}, field.Field{Name: "note"}, field.Field{Name: "actor"}, field.Field{Name: "reason"}),
	branches: trueOrFalse,
	check: func(c *compiler, s *Step, at problem.Path) {
		for i, name := range field.Texts(s.Block.Get("approvers")) {
			if _, err := Approver(name); err != nil && !strings.Contains(name, "{{") && !strings.Contains(name, "{%") {
				c.Errorf(at.Key("approvers").Index(i), "%v", err)
			}
		}
		if s.Spec.Has("timeoutSeconds") && !s.Spec.Object("approval").Has("timeoutSeconds") {
			c.Warnf(at[:len(at)-1].Key("timeoutSeconds"), "doesn't limit the wait for a decision; the approval's own timeoutSeconds does")
		}
	},
}

var approver = regexp.MustCompile(`^(?:operator|editor|admin|[^\s@,;<>]+@[^\s@,;<>]+)$`)

// Approver checks the name of a person or a role, and returns it as accounts spell it.
func Approver(name string) (string, error) {
	if name = strings.ToLower(strings.TrimSpace(name)); !approver.MatchString(name) {
		return "", fmt.Errorf("must be one e-mail address, or the role operator, editor or admin, not %q", value.Shorten(name, 80))
	}
	return name, nil
}
