package views

import (
	"strings"
	"testing"
)

func TestFailureLineKeepsTheStartAndTheEnd(t *testing.T) {
	if got := failureLine("the server\n  said no"); got != "the server said no" {
		t.Errorf("a short error became %q", got)
	}

	got := failureLine("GET https://example.com/" + strings.Repeat("a", 500) + " answered 404: " +
		strings.Repeat("reply ", 200) + "try later")
	if !strings.Contains(got, " answered 404: ") || !strings.HasSuffix(got, " reply try later") || len(got) > 310 {
		t.Errorf("a long error became %q", got)
	}
}
