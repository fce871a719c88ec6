package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/service/catalog"
	"millrace/app/service/evaluation"
)

// ResultColumns is how many results stand side by side.
const ResultColumns = 6

// EvaluationResults is an evaluation's page: a table of its cases against its latest results.
type EvaluationResults struct {
	Frame
	catalog.Evaluation
	// Tested is the workflow that is evaluated, or the zero value if it doesn't exist.
	Tested  catalog.Entry
	Reports paging.Page[evaluation.Report]
	// Shown is the result whose remarks are shown.
	Shown evaluation.Report
	// Gaps lists what the cases don't compare.
	Gaps []evaluation.Gap
}

var verdictTones = map[catalog.Verdict]Tone{
	catalog.Running: Tone(run.Running),
	catalog.Passed:  Good,
	catalog.Failed:  Bad,
}

func resultURL(r catalog.Result) string {
	return evaluationKind.URL(r.Evaluation) + "?result=" + r.ID.String()
}

// columnURL returns the address that shows a result's remarks, and keeps the table on the page that it is on.
func (r EvaluationResults) columnURL(report evaluation.Report) string {
	return r.URL.Path + "?result=" + report.ID.String() + "&cursor=" + r.param("cursor")
}

// score says how many cases have passed or, while the result is running, how many have ended.
func score(r catalog.Result) string {
	if r.Verdict() == catalog.Running {
		return fmt.Sprintf("Running, %d of %d", r.Passed+r.Failed, r.Cases)
	}
	return fmt.Sprintf("%s, %d of %d", capitalize(r.Verdict()), r.Passed, r.Cases)
}

// caseNames lists the current cases, and then those that only earlier results had.
func (r EvaluationResults) caseNames() []string {
	var names []string
	for _, c := range r.Cases {
		names = append(names, c.Name)
	}
	for _, report := range r.Reports.Items {
		for _, line := range report.CaseResults {
			if !slices.Contains(names, line.Name) {
				names = append(names, line.Name)
			}
		}
	}
	return names
}

// findCase returns a case's line in a report, or nil if the report doesn't have that case.
func findCase(report evaluation.Report, name string) *evaluation.CaseResult {
	i := slices.IndexFunc(report.CaseResults, func(l evaluation.CaseResult) bool { return l.Name == name })
	if i < 0 {
		return nil
	}
	return &report.CaseResults[i]
}

// casesWithRemarks lists the cases of the shown result that have remarks, those that failed first.
func (r EvaluationResults) casesWithRemarks() []evaluation.CaseResult {
	lines := slices.DeleteFunc(slices.Clone(r.Shown.CaseResults), func(l evaluation.CaseResult) bool { return len(l.Remarks) == 0 })
	slices.SortStableFunc(lines, func(a, b evaluation.CaseResult) int { return cmp.Compare(a.Verdict, b.Verdict) })
	return lines
}

// gapCases names the cases that have a gap.
func (r EvaluationResults) gapCases(gap evaluation.Gap) string {
	const maxNamed = 3
	switch {
	case len(gap.Cases) == len(r.Cases):
		return "All"
	case len(gap.Cases) > maxNamed:
		return fmt.Sprintf("%s and %d more", strings.Join(gap.Cases[:maxNamed], ", "), len(gap.Cases)-maxNamed)
	default:
		return strings.Join(gap.Cases, ", ")
	}
}

// offersRepeat reports whether the page offers to evaluate the shown result's version again. It does that only for an
// older version, since the latest has its button in the heading.
func (r EvaluationResults) offersRepeat() bool {
	isOlder := r.Shown.Cases > 0 && r.Tested.Version > 0 && r.Shown.Version != r.Tested.Latest.Version
	return isOlder && r.Shown.Verdict() != catalog.Running && r.Caller.Can(access.Write)
}
