package views

import (
	"cmp"
	"strings"

	"millrace/app/value"
	"millrace/app/workflow"
)

func stepCaption(s *workflow.Step) string {
	caption := s.Type.Label
	if s.Inline != nil {
		caption += " of " + Count(len(s.Inline.Steps), "step")
	}
	if s.Foreach != nil {
		caption += ", for each item"
	}
	if s.Loop != nil {
		caption += ", up to " + Count(s.Loop.MaxRounds, "round")
	}
	return caption
}

// calledWorkflow is "" also where a template chooses it, since there is then no page to link to.
func calledWorkflow(s *workflow.Step) string {
	if name := s.Templates["workflow"].Template(); name == nil || !name.IsLiteral() {
		return ""
	}
	return s.Block.Text("workflow")
}

// order says in words what a step waits for, and where it leads.
func order(def *workflow.Definition, s *workflow.Step) (lines []string) {
	if len(s.Needs) > 0 {
		lines = append(lines, needsLine(def, s))
	}
	if s.ElseOf != "" {
		lines = append(lines, "Instead of "+stepName(def, s.ElseOf))
	}
	if s.If != nil {
		lines = append(lines, "Only if "+value.Shorten(value.Text(s.Spec.Get("if")), 120))
	}
	if s.Loop != nil && s.Loop.Until != nil {
		lines = append(lines, "Repeats until "+value.Shorten(value.Text(s.Spec.Object("loop").Get("until")), 120))
	}
	for _, r := range s.Routes {
		lines = append(lines, routeLine(def, s, r))
	}
	if lines == nil {
		return []string{followers(s)}
	}
	return lines
}

func stepName(def *workflow.Definition, id string) string {
	return cmp.Or(def.Step(id), &workflow.Step{Name: id}).Name
}

func needsLine(def *workflow.Definition, s *workflow.Step) string {
	var names []string
	for _, need := range s.Needs {
		name := stepName(def, need.Step)
		if need.Branch != "" {
			name += " (" + cmp.Or(def.Step(need.Step), s).Type.BranchLabel(need.Branch) + ")"
		}
		names = append(names, name)
	}
	switch s.RunWhen {
	case workflow.Any:
		return "After " + strings.Join(names, " or ")
	case workflow.Always:
		return "Always after " + strings.Join(names, " and ")
	default:
		return "After " + strings.Join(names, " and ")
	}
}

func routeLine(def *workflow.Definition, s *workflow.Step, r workflow.Route) string {
	label := portLabel(s, r)
	if len(r.To) > 1 {
		label += ", in parallel"
	}
	var names []string
	for _, id := range r.To {
		names = append(names, stepName(def, id))
	}
	return label + ": " + strings.Join(names, ", ")
}

// followers is for a step that says nothing of its own order.
func followers(s *workflow.Step) string {
	if s.Dependents == nil {
		return "Nothing follows"
	}
	var names []string
	for _, dependent := range s.Dependents {
		names = append(names, dependent.Name)
	}
	return "Before " + value.Shorten(strings.Join(names, ", "), 120)
}

func portLabel(s *workflow.Step, r workflow.Route) string {
	switch {
	case r.Port == workflow.OnError:
		return "On error"
	case r.Port == workflow.OnCase && r.Case == workflow.DefaultCase:
		return "Otherwise"
	case r.Port == workflow.OnCase:
		return "Case " + r.Case
	case r.Port == workflow.IfFalse:
		return "If " + s.Type.BranchLabel(workflow.False)
	case r.Port == workflow.IfTrue || s.Type != workflow.Switch && s.Branches() != nil:
		return "If " + s.Type.BranchLabel(workflow.True)
	default:
		return "Then"
	}
}
