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

// Results is an evaluation's page: its cases against its latest results.
type Results struct {
	Frame
	catalog.Evaluation
	// Tested is zero if the workflow doesn't exist.
	Tested  catalog.Entry
	Reports paging.Page[evaluation.Report]
	// Shown is the result whose remarks are shown.
	Shown evaluation.Report
	Gaps  []evaluation.Gap
}

var verdictTones = map[catalog.Verdict]Tone{catalog.Running: Tone(run.Running), catalog.Passed: Good, catalog.Failed: Bad}

func resultURL(r catalog.Result) string {
	return evaluationKind.URL(r.Evaluation) + "?result=" + r.ID.String()
}

func score(r catalog.Result) string {
	if r.Verdict() == catalog.Running {
		return fmt.Sprintf("Running, %d of %d", r.Passed+r.Failed, r.Cases)
	}
	return fmt.Sprintf("%s, %d of %d", capital(r.Verdict()), r.Passed, r.Cases)
}

// rows has the cases as they are now, and then those that only earlier results had.
func (r Results) rows() (names []string) {
	for _, c := range r.Cases {
		names = append(names, c.Name)
	}
	for _, report := range r.Reports.Items {
		for _, line := range report.Lines {
			if !slices.Contains(names, line.Name) {
				names = append(names, line.Name)
			}
		}
	}
	return names
}

func lineOf(r evaluation.Report, name string) *evaluation.Line {
	if i := slices.IndexFunc(r.Lines, func(l evaluation.Line) bool { return l.Name == name }); i >= 0 {
		return &r.Lines[i]
	}
	return nil
}

// remarked lists the shown result's cases that have something to say, those that failed first.
func (r Results) remarked() []evaluation.Line {
	lines := slices.DeleteFunc(slices.Clone(r.Shown.Lines), func(l evaluation.Line) bool { return len(l.Remarks) == 0 })
	slices.SortStableFunc(lines, func(a, b evaluation.Line) int { return cmp.Compare(a.Verdict, b.Verdict) })
	return lines
}

// gapCases says which of the cases have a gap.
func (r Results) gapCases(gap evaluation.Gap) string {
	const named = 3
	switch {
	case len(gap.Cases) == len(r.Cases):
		return "All"
	case len(gap.Cases) > named:
		return fmt.Sprintf("%s and %d more", strings.Join(gap.Cases[:named], ", "), len(gap.Cases)-named)
	default:
		return strings.Join(gap.Cases, ", ")
	}
}

// mayRepeat reports whether the page offers to evaluate the shown result's version again. The latest has its button in the heading.
func (r Results) mayRepeat() bool {
	isOlder := r.Shown.Cases > 0 && r.Tested.Version > 0 && r.Shown.Version != r.Tested.Latest.Version
	return isOlder && r.Shown.Verdict() != catalog.Running && r.Caller.Can(access.Write)
}
