package views

import (
	"slices"

	"millrace/app/service/catalog"
	"millrace/app/service/evaluation"
	"millrace/app/service/history"
)

// CaseForm asks where a run is to be kept as a case.
type CaseForm struct {
	Frame
	Run          *history.Run
	Evaluations  []catalog.Evaluation
	Name, Chosen string
}

func (f CaseForm) choice() Field {
	choice, fresh := Field{Name: "evaluation", Label: "Evaluation", Type: "select", Value: f.Chosen}, evaluation.DefaultName(f.Run.Workflow)
	for _, e := range f.Evaluations {
		choice.Options = append(choice.Options, Option{e.Name, title(e.Entry)})
	}
	if !slices.ContainsFunc(choice.Options, func(o Option) bool { return o.Value == fresh }) {
		choice.Options = append(choice.Options, Option{fresh, "A new one, " + fresh})
	}
	return choice
}
