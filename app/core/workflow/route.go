package workflow

import (
	"strconv"

	"millrace/app/core/value"
)

// Port is a way out of a step. Its value is the name of the field that connects it.
type Port string

// The ports of a step.
const (
	Next    Port = "next"
	IfTrue  Port = "ifTrue"
	IfFalse Port = "ifFalse"
	OnCase  Port = "onCase"
	OnError Port = "onError"
)

// LinkFields lists the fields in which a step says how it is connected.
var LinkFields = []string{
	string(Next), string(IfTrue), string(IfFalse), string(OnCase), string(OnError), "needs", "runWhen", "elseOf",
}

// True and False are the branches of a condition or an approval. DefaultCase is that of a switch if no case matches.
const (
	True        = "true"
	False       = "false"
	DefaultCase = "default"
)

// Route leads from a port to steps that then run in parallel.
type Route struct {
	Port Port
	// Case is the case's label if Port is OnCase.
	Case string
	To   []string
}

// Targets lists the steps at the end of one route. The label is empty unless the port is OnCase.
func (s *Step) Targets(port Port, label string) []string {
	for _, r := range s.Routes {
		if r.Port == port && r.Case == label {
			return r.To
		}
	}
	return nil
}

// After lists the steps that follow when this one has completed with the given branch. A branch without a route
// falls back on next, except for False: a refusal must not take the path that was meant for a grant.
func (s *Step) After(branch string) []string {
	var to []string
	switch {
	case s.Type.HasCases:
		to = s.Targets(OnCase, branch)
	case branch == False && s.afterRefusal != nil:
		return s.afterRefusal
	case branch == False:
		return s.Targets(IfFalse, "")
	case branch == True:
		to = s.Targets(IfTrue, "")
	}
	if to == nil {
		return s.Targets(Next, "")
	}
	return to
}

// HandlesFailure reports whether the run goes on when the step fails, by onError or by continueOnError.
func (s *Step) HandlesFailure() bool { return s.Handles(true) }

// Handles reports whether the run goes on after one particular failure of the step.
// A failure that is not forgivable can be handled only by onError.
func (s *Step) Handles(forgivable bool) bool {
	return forgivable && s.ContinuesOnFailure() || s.Targets(OnError, "") != nil
}

// ContinuesOnFailure reports whether the run goes on after a failure as if the step had completed.
// With MaxFailures, continueOnError applies to the items alone, and not to the step.
func (s *Step) ContinuesOnFailure() bool {
	return s.ContinueOnError && s.MaxFailures == nil && s.Targets(OnError, "") == nil
}

// IsBranching reports whether the step decides which steps follow it, as a condition, a switch or an approval does.
// If such a step is skipped, or fails with continueOnError, its next steps don't run.
func (s *Step) IsBranching() bool { return s.Type.branches != nil }

// Branches lists the ways that the step can go. A step that repeats has no single branch, unless it is an approval.
func (s *Step) Branches() []string {
	if !s.IsBranching() || s.Repeats() && !s.Type.WaitsForDecision {
		return nil
	}
	return s.Type.branches(s)
}

// BranchOf returns the way that the step has gone, given its output. It is "" for a step without branches.
func (s *Step) BranchOf(output any) string {
	if s.Branches() == nil {
		return ""
	}
	if s.Repeats() {
		return strconv.FormatBool(allGranted(output))
	}
	branch, _ := value.Child(output, s.Output().Fields[0].Name)
	return value.Text(branch)
}
