package views

import (
	"github.com/a-h/templ"

	"millrace/app/service/catalog"
	"millrace/app/service/evaluation"
	"millrace/app/service/history"
)

// CaseForm is the page that saves a run as a case of an evaluation.
type CaseForm struct {
	Frame
	Run *history.Run
	// Evaluations are those of the run's workflow.
	Evaluations []catalog.Evaluation
	// Name is the name that was typed for the case, and Chosen the evaluation that was chosen for it.
	Name   string
	Chosen string
}

const caseFormLead = "The case has this run's inputs, and mocks all that came from outside: replies, answers of models and " +
	"decisions. It compares all that each step sends, how it ends, and the result. " +
	"Only ids, times, callback addresses and the values of secrets are masked."

func (f CaseForm) crumbs() []Link {
	return []Link{runsCrumb, {Label: f.Run.WorkflowTitle + " " + shortID(f.Run.ID), URL: RunURL(f.Run.ID)}}
}

func (f CaseForm) nameField() Field {
	return Field{
		Name:       "name",
		Label:      "What the case is about",
		Type:       "text",
		Value:      f.Name,
		Required:   true,
		Attributes: templ.Attributes{"maxlength": 200, "autofocus": true},
	}
}

// evaluationField offers the workflow's evaluations, and a new one unless its name is taken.
func (f CaseForm) evaluationField() Field {
	options := evaluationOptions(f.Evaluations)
	newName := evaluation.DefaultName(f.Run.Workflow)
	if indexOfOption(options, newName) < 0 {
		options = append(options, Option{Value: newName, Label: "A new one, " + newName})
	}
	return Field{Name: "evaluation", Label: "Evaluation", Type: "select", Value: f.Chosen, Options: options}
}

func evaluationOptions(evaluations []catalog.Evaluation) []Option {
	var options []Option
	for _, e := range evaluations {
		options = append(options, Option{Value: e.Name, Label: entryTitle(e.Entry)})
	}
	return options
}
