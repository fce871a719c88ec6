package views

import "millrace/app/core/problem"

// RunForm asks for a workflow's inputs.
type RunForm struct {
	Workflow
	// Key tells a second press of the button from a second run.
	Key     string
	Typed   map[string]string
	Refusal *problem.Error
}
