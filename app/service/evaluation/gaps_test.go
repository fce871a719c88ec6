package evaluation

import (
	"slices"
	"strings"
	"testing"

	"millrace/app/service/testrun"
)

func gapTexts(gaps []Gap) []string {
	var texts []string
	for _, gap := range gaps {
		texts = append(texts, gap.Where+": "+gap.What+" "+strings.Join(gap.Cases, ","))
	}
	return texts
}

func TestGapsOfCasesWrittenByHand(t *testing.T) {
	def := loadWorkflow(t, "post", httpStep("post", ""))
	tests := map[string][]string{
		`{}`:                       {"post: All that it sends, unless an expectation reads it. a,b"},
		`{"post": {"url": "x"}}`:   {"post: All that it sends besides url, unless an expectation reads it. a,b"},
		`{"post": [{"url": "x"}]}`: nil,
		`{"post": [{"body": {"id": "run ` + testrun.StandInRunID + `"}}]}`: {"post.body.id: The run's id in it. a,b"},
	}
	for sent, want := range tests {
		rest := `"mocks": {"post": {"output": 1}}, "sent": ` + sent + `}`
		e := evaluationOf(parseObject(t, `{"name": "a", `+rest), parseObject(t, `{"name": "b", `+rest))
		wantTexts(t, sent, gapTexts(Gaps(e, def)), want)
	}
}

func TestACapturedCaseHasAGapWhereATemplateReadsTheTime(t *testing.T) {
	def := loadWorkflow(t, "post", `{"id": "post", "type": "http", "http": {"url": "https://example.test/{{ now }}"}}`)
	e := evaluationOf(parseObject(t, `{
		"name": "a", "recorded": {"at": "2030-01-31T09:00:00Z"},
		"mocks": {"post": {"output": 1}}, "sent": {"post": [{"url": "x"}]}}`))

	got := gapTexts(Gaps(e, def))
	for _, want := range []string{
		"post.url: The time in it, which is always that of the saved run. a",
		"triggers: How runs start. a",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}
