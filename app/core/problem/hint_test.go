package problem_test

import (
	"testing"

	"millrace/app/core/problem"
)

func TestHint(t *testing.T) {
	known := []string{"method", "url", "timeoutSeconds", "a"}
	for name, want := range map[string]string{
		"metod":           `; did you mean "method"?`,
		"ulr":             `; did you mean "url"?`,
		"timeout_seconds": `; did you mean "timeoutSeconds"?`,
		"timeout":         `; did you mean "timeoutSeconds"?`,
		"b":               "; choose from method, url, timeoutSeconds, a",
	} {
		if got := problem.Suggest(name, known).String(); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAHintOffersNoEmptyName(t *testing.T) {
	if got := problem.Suggest("zebra", []string{"", "url"}).String(); got != `; the only one is "url"` {
		t.Errorf("got %q", got)
	}
}

func TestAHintsQuestionEndsItsSentence(t *testing.T) {
	cause := `there is no filter "mapp"` + problem.Suggest("mapp", []string{"map"}).String()
	const want = `there is no filter "mapp"; did you mean "map"? Try again.`
	if got := problem.New(problem.Invalid, "%v. Try again.", cause).Message; got != want {
		t.Errorf("got %q", got)
	}
}
