package problem_test

import (
	"testing"

	"millrace/app/problem"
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
